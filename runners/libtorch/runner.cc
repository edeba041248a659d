#include "runners/libtorch/runner.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/provenance/inventory.h"
#include "harness/provenance/model_files.h"
#include "harness/text/grammar.h"
#include "runners/libtorch/checks/device_checks.h"
#include "runners/libtorch/checks/float32_comparison.h"
#include "runners/libtorch/default_dtype.h"
#include "runners/libtorch/devices.h"
#include "runners/libtorch/methods/baseline.h"
#include "runners/libtorch/methods/grammar.h"
#include "runners/libtorch/methods/prefix_cache.h"
#include "runners/libtorch/methods/scoring.h"
#include "runners/libtorch/methods/search.h"
#include "runners/libtorch/methods/trace.h"
#include "runners/libtorch/models/decoder.h"
#include "runners/libtorch/models/input.h"

namespace assay::libtorch {
namespace {

constexpr std::int64_t kPrefixCacheBytes = std::int64_t{1} << 30;
constexpr int kMostThreads = 4096;

template <typename T>
T choose(std::string_view setting, const std::string& name, const std::map<std::string, T>& choices) {
  if (const auto found = choices.find(name); found != choices.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(choices.size());
  for (const auto& choice : choices) known.push_back(choice.first);
  throw InputError("unknown {} \"{}\"{}", setting, name, suggestion_or_list(name, known));
}

DecoderOptions decoder_options(const Execution& execution, at::Device device) {
  DecoderOptions options{.device = device, .limits = device.is_cpu() ? Limits{} : kGpuLimits};
  if (execution.dtype != "auto") {
    options.dtype = choose<at::ScalarType>(
        "dtype", execution.dtype,
        {{"float32", at::kFloat}, {"bfloat16", at::kBFloat16}, {"float16", at::kHalf}});
  }
  options.attention =
      choose<AttentionKernel>("attention", execution.attention,
                              {{"eager", AttentionKernel::kEager}, {"sdpa", AttentionKernel::kSdpa}});
  if (choose<bool>("kernels", execution.kernels, {{"tuned", true}, {"reference", false}})) {
    options.tuned = has_tuned_kernels(device);
    if (device.is_cuda()) options.capture = capture_cuda_graphs;
  }
  options.is_int8 = choose<bool>("quantize", execution.quantize, {{"none", false}, {"int8", true}});
  if (options.is_int8 && (!device.is_cpu() || options.dtype != at::kFloat)) {
    throw InputError("int8 runs on a CPU, from float32, and this is {} in {}; leave out --device and --dtype",
                     execution.device, execution.dtype);
  }
  return options;
}

// Whether the checks are to compare the model with float32 on the CPU. Warns if they should, but cannot.
bool plan_comparison(const DecoderOptions& options, const std::filesystem::path& folder,
                     std::vector<std::string>& warnings) {
  if (options.device.is_cpu() && options.dtype == at::kFloat) return false;
  const std::int64_t needed = comparison_bytes(folder);
  if (std::cmp_less_equal(needed, spare_memory_bytes())) return true;
  warnings.push_back(
      fmt::format("the device checks leave out float32 on the CPU, which would need {:.1f} GB of free memory",
                  static_cast<double>(needed) / 1e9));
  return false;
}

void validate_ids(const TokenIds& ids, std::string_view where, const Architecture& model) {
  for (const TokenId id : ids) {
    if (id >= 0 && id < model.vocabulary_size) continue;
    throw InputError(
        "{} holds the token id {}, but the model's vocabulary has {}; use the model's own tokenizer", where,
        id, counted(model.vocabulary_size, "token"));
  }
}

void validate_prompt(const Prompt& prompt, const Architecture& model) {
  if (prompt.ids.empty()) throw InputError("the prompt is empty");
  if (prompt.prefix_length >= prompt.ids.size()) {
    throw InputError("the prompt's prefix_length is {}, which is not less than its {}", prompt.prefix_length,
                     counted(prompt.ids.size(), "token"));
  }
  if (std::ssize(prompt.ids) > model.context_length) {
    throw InputError(
        "the prompt has {} tokens and the model's context holds {}; shorten it or use another model",
        prompt.ids.size(), model.context_length);
  }
  validate_ids(prompt.ids, "the prompt", model);
}

// The prompt with its media, which may have made it too long.
Input encode(const Decoder& decoder, const Prompt& prompt) {
  Input input = decoder.media_encoder().encode(prompt);
  if (prompt.media.empty()) return input;
  const Architecture& model = decoder.architecture();
  if (std::ssize(input.ids) > model.context_length) {
    throw InputError(
        "the prompt has {} tokens with its media and the model's context holds {}; shorten them or use "
        "another model",
        input.ids.size(), model.context_length);
  }
  validate_ids(input.ids, "the prompt with its media", model);
  return input;
}

void validate_candidates(std::span<const Candidate> candidates, const Architecture& model) {
  for (const auto& [context, value] : candidates) {
    if (value.empty()) throw InputError("a candidate has no value tokens");
    validate_ids(context, "a candidate", model);
    validate_ids(value, "a candidate", model);
  }
}

void validate_fields(std::span<const std::size_t> fields, std::size_t candidates) {
  const auto is_possible = [&](std::size_t size) { return size > 0 && size <= candidates; };
  if (std::ranges::all_of(fields, is_possible) && std::reduce(fields.begin(), fields.end()) == candidates)
    return;
  throw InputError(R"(search needs "fields": how many of the {} each field has, at least 1)",
                   counted(candidates, "candidate"));
}

void validate_room(std::span<const Candidate> candidates, std::int64_t prompt_length,
                   const Architecture& model) {
  for (const auto& [context, value] : candidates) {
    const std::int64_t length = prompt_length + std::ssize(context) + std::ssize(value);
    if (length > model.context_length) {
      throw InputError(
          "the prompt and a candidate have {} tokens and the model's context holds {}; shorten "
          "them or use another model",
          length, model.context_length);
    }
  }
}

}  // namespace

struct Runner::Model {
  Decoder decoder;
  bool keeps_prefixes = false;
  std::filesystem::path folder;
  bool is_compared = false;  // with float32 on the CPU
  Cache no_prefix = decoder.empty_cache(0);
  PrefixCache prefixes{kPrefixCacheBytes};
  std::optional<GrammarVocabulary> trie;

  const GrammarVocabulary& vocabulary() {
    if (!trie) trie.emplace(folder / "tokenizer.json", decoder.architecture().vocabulary_size);
    return *trie;
  }

  // Every method starts here, so that the prefix cache and the clock treat them alike. Returns milliseconds.
  template <typename Method>
  double timed(const Prompt& prompt, const Method& method) {
    synchronize(decoder.options().device);
    const Stopwatch stopwatch;
    const Input input = encode(decoder, prompt);
    const std::span ids(input.ids);
    const std::size_t kept = keeps_prefixes ? prompt.prefix_length : 0;
    method(kept > 0 ? prefixes.state_after(decoder, ids.first(kept)) : no_prefix,
           Pending{ids.subspan(kept), input.spans});
    synchronize(decoder.options().device);
    return stopwatch.elapsed_ms();
  }
};

Runner::Runner() = default;
Runner::~Runner() = default;

Reply Runner::answer(const Request& request) {
  const c10::InferenceMode no_gradients;
  try {
    return std::visit([&](const auto& alternative) { return Reply(this->reply_to(alternative)); }, request);
  } catch (const c10::Error& error) {
    const std::string_view cause = trim(error.what_without_backtrace());
    // After some faults, CUDA fails every later call of the process.
    if (why_unusable(device_)) throw RunnerSpoiled("LibTorch failed, and the device with it: {}", cause);
    throw EnvironmentError("LibTorch failed: {}", cause);
  }
}

Runner::Model& Runner::model() {
  if (!model_) throw InputError("no model is loaded; send \"load\" first");
  return *model_;
}

HelloReply Runner::reply_to(const HelloRequest& request) {
  HelloReply reply{.runner = "libtorch",
                   .methods = {"baseline", "constrained", "forked", "grammar", "search"},
                   .inventory = take_inventory(),
                   .operations = {"expand", "trace", "memory"}};
  reply.devices = survey_devices(reply.inventory.hardware, request.device);
  return reply;
}

LoadReply Runner::reply_to(const LoadRequest& request) {
  model_.reset();
  LoadReply reply{.execution = request.execution};
  Execution& execution = reply.execution;
  if (execution.threads < 0 || execution.threads > kMostThreads) {
    throw InputError("threads must be from 0 to {}, not {}", kMostThreads, execution.threads);
  }
  const Hardware hardware = detect_hardware();
  if (execution.device == "auto" && execution.quantize == "int8") execution.device = "cpu";
  const ChosenDevice chosen = choose_device(execution.device, hardware);
  execution.device = chosen.name;
  device_ = chosen.device;
  if (execution.threads == 0) execution.threads = std::max(1, hardware.usable_cores);
  const DecoderOptions options = decoder_options(execution, chosen.device);
  reply.details = prepare_device(chosen.device, execution.threads);
  reply.warnings = chosen.warnings;

  reply.model_files = digest_model_files(request.model, ModelParts::kAll);
  const std::vector dtypes = execution.dtype == "auto"
                                 ? default_dtypes(device_, read_architecture(request.model))
                                 : std::vector{options.dtype};
  Decoder decoder = load_finite(request.model, options, dtypes, reply.warnings);
  execution.dtype = name_of(decoder.options().dtype);
  if (!options.tuned && decoder.replayed_shapes().empty()) execution.kernels = "reference";
  reply.architecture = decoder.architecture().name;
  reply.context_length = decoder.architecture().context_length;
  reply.vocabulary_size = decoder.architecture().vocabulary_size;
  reply.media = decoder.media_encoder().support();
  reply.details["checkpoint_dtype"] = decoder.stored_types();
  reply.details.merge(decoder.details());
  if (options.capture && decoder.replayed_shapes().empty()) {
    reply.warnings.push_back("short passes will be slower, since CUDA graphs are " +
                             reply.details.at("cuda_graphs"));
  }
  reply.inventory = take_inventory();
  const bool is_compared = plan_comparison(decoder.options(), request.model, reply.warnings);
  auto loaded =
      std::make_unique<Model>(Model{std::move(decoder), execution.prefix_cache, request.model, is_compared});
  if (std::ranges::find(request.methods, "grammar") != request.methods.end()) loaded->vocabulary();
  model_ = std::move(loaded);
  return reply;
}

CheckReply Runner::reply_to(const CheckRequest& /*request*/) {
  std::vector<DeviceCheck> checks = check_device(model().decoder);
  if (!model().is_compared) return {checks};
  memory_.leave_out([&] {
    std::ranges::move(compare_with_float32(model().decoder, model().folder), std::back_inserter(checks));
  });
  return {checks};
}

GenerateReply Runner::reply_to(const GenerateRequest& request) {
  const Decoder& decoder = model().decoder;
  validate_prompt(request.prompt, decoder.architecture());
  if (request.max_new_tokens < 1) {
    throw InputError("max_new_tokens must be at least 1, not {}", request.max_new_tokens);
  }
  if (request.grammar) model().vocabulary();  // before the clock starts
  Generation generation;
  const double elapsed = model().timed(request.prompt, [&](const Cache& prefix, Pending pending) {
    if (const std::optional<Grammar>& grammar = request.grammar) {
      generation = generate_by_grammar(decoder, prefix, pending,
                                       {model().vocabulary(), grammar->schema, grammar->prefill},
                                       request.max_new_tokens, request.end_tokens);
    } else {
      generation = generate_greedily(decoder, prefix, pending, request.max_new_tokens, request.end_tokens);
    }
  });
  return {std::move(generation.tokens), generation.stopped ? "stop" : "length", elapsed};
}

ScoreReply Runner::reply_to(const ScoreRequest& request) {
  const Decoder& decoder = model().decoder;
  const auto search = [&](const Decoder& with, const Cache& prefix, Pending pending,
                          std::span<const Candidate> candidates) {
    validate_fields(request.fields, candidates.size());
    return score_by_search(with, prefix, pending, candidates, request.fields);
  };
  const auto score = choose<std::function<decltype(score_by_tree)>>(
      "scoring method", request.method,
      {{"constrained", score_by_tree}, {"forked", score_by_forking}, {"search", search}});
  validate_prompt(request.prompt, decoder.architecture());
  validate_candidates(request.candidates, decoder.architecture());

  ScoreReply reply;
  reply.inference_ms = model().timed(request.prompt, [&](const Cache& prefix, Pending pending) {
    validate_room(request.candidates, prefix.length() + std::ssize(pending.tokens), decoder.architecture());
    Scores scores = score(decoder, prefix, pending, request.candidates);
    reply.log_likelihoods = std::move(scores.log_likelihoods);
    reply.bounds = std::move(scores.bounds);
  });
  if (!std::ranges::all_of(reply.log_likelihoods, [](double value) { return std::isfinite(value); })) {
    throw EnvironmentError("a candidate's log-likelihood is not finite; try --dtype float32");
  }
  return reply;
}

ExpandReply Runner::reply_to(const ExpandRequest& request) {
  const Decoder& decoder = model().decoder;
  validate_prompt(request.prompt, decoder.architecture());
  return {encode(decoder, request.prompt).ids};
}

TraceReply Runner::reply_to(const TraceRequest& request) {
  const Decoder& decoder = model().decoder;
  validate_prompt(request.prompt, decoder.architecture());
  if (request.steps < 1) throw InputError("steps must be at least 1, not {}", request.steps);
  if (request.best < 1) throw InputError("best must be at least 1, not {}", request.best);
  const Input input = encode(decoder, request.prompt);
  if (const std::int64_t length = std::ssize(input.ids) + request.steps;
      length > decoder.architecture().context_length) {
    throw InputError(
        "the prompt and its steps have {} tokens and the model's context holds {}; shorten it or ask for "
        "fewer steps",
        length, decoder.architecture().context_length);
  }
  return {trace_greedily(decoder, {input.ids, input.spans}, request.steps, request.best)};
}

PeakMemory Runner::reply_to(const MemoryRequest& /*request*/) const { return memory_.peak(device_); }

}  // namespace assay::libtorch
