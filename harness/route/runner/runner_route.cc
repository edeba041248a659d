#include "harness/route/runner/runner_route.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/strings.h"
#include "harness/route/remote/far_names.h"
#include "harness/route/remote/remote_command.h"
#include "harness/route/remote/route_host.h"
#include "harness/route/runner/runner_ending.h"
#include "harness/suite/method.h"
#include "harness/suite/shipped.h"

namespace assay {
namespace {

// Loading a large model can take far longer than a request may.
constexpr double kLeastSetUpSeconds = 600;

constexpr double kMemoryReplySeconds = 10;

constexpr int kMostNoiseLines = 1000;

constexpr std::string_view kTransformersScript = "tools/assay-transformers";

// A step of its own, because a runner's stderr is not shown and its greeting has a time limit.
void install_environment(const fs::path& script) {
  ChildProcess installer({.argv = {script, "--install"}});
  std::string line;
  for (ChildProcess::Wait wait{}; wait != ChildProcess::Wait::kClosed;) {
    wait = installer.read_line(line, Seconds(kLeastSetUpSeconds));
    if (wait == ChildProcess::Wait::kReady) fmt::print(stderr, "{}\n", line);
  }
  if (const int status = installer.stop(Seconds(2)); status != 0) {
    throw EnvironmentError("the transformers runner has no environment: `{} --install` ended with {}",
                           script.string(), describe_exit(status));
  }
}

fs::path transformers_script() {
  const std::optional<fs::path> home = assay_home();
  if (!home || !fs::exists(*home / kTransformersScript)) {
    throw EnvironmentError(
        "cannot find {}; set ASSAY_HOME to a checkout of assay, or give the route a \"command\"",
        kTransformersScript);
  }
  return fs::absolute(*home / kTransformersScript);
}

bool is_remote(const RouteSpec& spec) { return host_of(spec).kind != RouteHost::Kind::kHere; }

std::vector<std::string> runner_command(const RouteSpec& spec) {
  if (!spec.command.empty()) return spec.command;
  const fs::path shipped = executable_path().parent_path() / ("assay-" + spec.kind);
  // The wheel has it beside the program, for the Python that it was installed in.
  if (spec.kind == "transformers" && !fs::exists(shipped)) {
    const fs::path script = transformers_script();
    // Behind a prefix the script runs elsewhere, and installs there.
    if (spec.prefix.empty()) install_environment(script);
    return {script.string()};
  }
  if (!is_remote(spec) && !fs::exists(shipped)) {
    throw EnvironmentError("the {} runner is not built: {} is missing; tools/assay builds it", spec.kind,
                           shipped.string());
  }
  return {shipped.string()};
}

// A login's start-up files may print before the runner does, even without ending their line.
ChildProcess::Wait read_greeting(ChildProcess& process, std::string& line, Seconds timeout) {
  for (int skipped = 0;; ++skipped) {
    const ChildProcess::Wait wait = process.read_line(line, timeout);
    if (wait != ChildProcess::Wait::kReady || skipped == kMostNoiseLines) return wait;
    const std::size_t start = std::min(line.find('{'), line.size());
    const std::optional<Json> json = try_parse_json(std::string_view(line).substr(start));
    if (json && (json->contains("protocol") || json->contains("error"))) {
      line.erase(0, start);
      return wait;
    }
  }
}

Outcome nonsense(std::string_view what) {
  return {.failure = Failure{.message = fmt::format("the runner's reply makes no sense: {}", what)}};
}

}  // namespace

RunnerRoute::~RunnerRoute() {
  end_runner();
  if (ending_ && !ending_->gone) std::fputs(("warning: " + ending_->outcome + '\n').c_str(), stderr);
}

void RunnerRoute::end_runner() {
  if (!process_) return;
  // ssh and srun end with 0 only when the far side has reported that the runner did.
  const bool ended_there = process_->stop(Seconds(is_remote(spec_) ? 5 : 2)) == 0;
  const bool may_have_started =
      has_answered_ || interrupted() || process_->error_output().find(kShellStarted) != std::string::npos;
  process_.reset();
  if (!is_remote(spec_) || !may_have_started) return;
  ending_ = ended_there ? RunnerCheck{true, "the far side reported that the runner exited, so it is gone"}
                        : ensure_runners_gone(spec_, mark_);
}

std::optional<std::string> RunnerRoute::stop() {
  if (is_remote(spec_)) end_runner();
  const std::optional<RunnerCheck> ending = std::exchange(ending_, std::nullopt);
  return ending ? std::optional(ending->outcome) : std::nullopt;
}

// A lost connection is thrown: it says nothing about the request, so it must not become a row.
std::variant<std::string, Failure> RunnerRoute::exchange(const Request& request, Seconds timeout) {
  if (!process_) throw EnvironmentError("the runner is not running");
  std::string line;
  ChildProcess::Wait wait = process_->write(encode_request(request), timeout);
  if (wait == ChildProcess::Wait::kReady) {
    wait = has_answered_ || spec_.prefix.empty() ? process_->read_line(line, timeout)
                                                 : read_greeting(*process_, line, timeout);
  }
  if (wait == ChildProcess::Wait::kReady) {
    has_answered_ = true;
    return line;
  }
  const bool timed_out = wait == ChildProcess::Wait::kTimedOut;
  FarSideFault fault{.message = fmt::format("timed out: no reply in {:g} s", timeout.count())};
  if (!timed_out) {
    const int status = process_->stop(Seconds(is_remote(spec_) ? 10 : 2));
    // A scheduler signals every process of a job, perhaps this one last. That is no fault of the request.
    if (status == 128 + SIGTERM && !interrupted()) std::this_thread::sleep_for(Seconds(1));
    throw_if_interrupted();
    fault = explain_exit(spec_, {status, secrets_.mask(process_->error_output()), has_answered_});
  }
  end_runner();
  if (timed_out && ending_ && !ending_->reached) {
    fault = {FarSideFault::Cause::kUnreachable,
             "the connection to the runner's host was lost: " + fault.message};
  }
  if (fault.cause == FarSideFault::Cause::kOther) {
    return Failure{timed_out ? Failure::Kind::kStuck : Failure::Kind::kDied, std::move(fault.message)};
  }
  if (ending_ && !ending_->gone) {
    fault.message.insert(without_far_names(fault.message).size(), "; " + ending_->outcome);
  }
  throw FarSideError(fault);
}

Reply RunnerRoute::set_up(const Request& request, std::string_view doing) {
  const auto result = exchange(request, Seconds(std::max(spec_.timeout_s, kLeastSetUpSeconds)));
  if (const auto* failure = std::get_if<Failure>(&result)) {
    throw EnvironmentError("while {} the {} runner: {}", doing, spec_.kind, failure->message);
  }
  try {
    return decode_reply(std::get<std::string>(result), request);
  } catch (const InputError& error) {
    throw InputError("{}", secrets_.mask(error.what()));
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("{}", secrets_.mask(error.what()));
  }
}

std::variant<Reply, Failure> RunnerRoute::measure(const Request& request) {
  const auto result = exchange(request, Seconds(spec_.timeout_s));
  if (const auto* failure = std::get_if<Failure>(&result)) return *failure;
  const auto& line = std::get<std::string>(result);
  try {
    return decode_reply(line, request);
  } catch (const RunnerSpoiled& error) {
    return Failure{Failure::Kind::kStuck, secrets_.mask(error.what())};
  } catch (const std::runtime_error& error) {
    // After a line that is no reply, the true reply may still come and be taken for the next one.
    const std::optional<Json> json = try_parse_json(line);
    const bool in_step = json && json->contains("error");
    return Failure{in_step ? Failure::Kind::kRequest : Failure::Kind::kStuck, secrets_.mask(error.what())};
  }
}

HelloReply RunnerRoute::greet(const std::optional<std::string>& device) {
  end_runner();
  ending_.reset();
  has_answered_ = false;
  mark_ = new_runner_mark();
  try {
    process_.emplace(command_behind_prefix(spec_, runner_command(spec_), mark_));
  } catch (const EnvironmentError& error) {
    throw FarSideError({FarSideFault::Cause::kNoCommand, secrets_.mask(error.what())});
  }
  auto hello = std::get<HelloReply>(set_up(HelloRequest{.device = device}));
  operations_ = hello.operations;
  return hello;
}

LoadReply RunnerRoute::load(const fs::path& model_folder, const Execution& execution,
                            const std::vector<std::string>& methods) {
  LoadReply loaded;
  try {
    loaded =
        std::get<LoadReply>(set_up(LoadRequest{spec_.model_path.value_or(model_folder), execution, methods}));
  } catch (const InputError& error) {
    if (!is_remote(spec_)) throw;
    throw InputError("the far side cannot load the model{}: {}",
                     spec_.model_path ? " at the route's \"model_path\""
                                      : " from the folder that it has here (the route has no \"model_path\")",
                     error.what());
  }
  context_length_ = loaded.context_length;
  return loaded;
}

// A dispensable method is left out if the runner lacks it, or refuses this model only with it.
LoadReply RunnerRoute::load_for(const RouteNeeds& needs, const HelloReply& hello,
                                std::vector<std::string>& left_out) {
  std::vector<std::string> offered;
  for (const std::string& method : needs.methods) {
    if (std::ranges::count(hello.methods, method) > 0) {
      offered.push_back(method);
    } else if (!needs.can_do_without(method)) {
      throw InputError("the {} runner cannot do the method \"{}\"; choose from {} with --methods",
                       hello.runner, method, fmt::join(hello.methods, ", "));
    }
  }
  const fs::path folder = needs.model ? needs.model->folder : fs::path();
  LoadReply loaded;
  std::string refusal;
  try {
    loaded = load(folder, needs.execution, offered);
  } catch (const InputError& error) {
    // Only a grammar asks more of a model than its weights.
    const auto may_be_the_cause = [&](const std::string& method) {
      return is_under_grammar(method) && needs.can_do_without(method);
    };
    if (std::erase_if(offered, may_be_the_cause) == 0) throw;
    refusal = fmt::format(": {}", error.what());
    loaded = load(folder, needs.execution, offered);
  }
  for (const std::string& method : needs.dispensable_methods) {
    if (std::ranges::count(offered, method) > 0) continue;
    left_out.push_back(method);
    loaded.warnings.push_back(fmt::format("the method \"{}\" is left out, since the {} runner cannot do it{}",
                                          method, hello.runner, is_under_grammar(method) ? refusal : ""));
  }
  return loaded;
}

RouteFacts RunnerRoute::start(const RouteNeeds& needs) {
  if (needs.concurrency > 1) {
    throw InputError("the {} runner takes one request at a time; --concurrency is for servers", spec_.kind);
  }
  const HelloReply hello = greet(needs.execution.device);
  std::vector<std::string> left_out;
  LoadReply loaded = load_for(needs, hello, left_out);
  if (loaded.execution.quantize != needs.execution.quantize) {
    throw InputError("the {} runner cannot do --quantize {}; the libtorch runner can", hello.runner,
                     needs.execution.quantize);
  }
  for (std::string& warning : loaded.warnings) warning = secrets_.mask(warning);
  for (auto& [name, detail] : loaded.details) detail = secrets_.mask(detail);
  const Reply checked = set_up(CheckRequest{});
  return {
      .timed_by = "runner",
      .execution = std::move(loaded.execution),
      .architecture = std::move(loaded.architecture),
      .context_length = loaded.context_length,
      .model_files = std::move(loaded.model_files),
      .inventory = std::move(loaded.inventory),
      .details = std::move(loaded.details),
      .warnings = std::move(loaded.warnings),
      .device_checks = std::get<CheckReply>(checked).checks,
      .media = std::move(loaded.media),
      .methods_left_out = std::move(left_out),
  };
}

Outcome RunnerRoute::generate(const GenerateRequest& request) {
  auto result = measure(request);
  if (auto* failure = std::get_if<Failure>(&result)) return {.failure = std::move(*failure)};
  auto& reply = std::get<GenerateReply>(std::get<Reply>(result));
  if (reply.inference_ms < 0) return nonsense("a negative time");
  const bool ended = std::ranges::find_first_of(reply.tokens, request.end_tokens) != reply.tokens.end();
  // Media makes a prompt longer than its ids.
  const bool out_of_room =
      !request.prompt.media.empty() || std::cmp_greater_equal(reply.tokens.size(), request.max_new_tokens) ||
      std::cmp_greater_equal(request.prompt.ids.size() + reply.tokens.size(), context_length_);
  if (!reply.tokens.empty() && !ended && !(out_of_room && reply.finish_reason == "length")) {
    return nonsense("it stops with no end token, and not at a limit");
  }
  return {.inference_ms = reply.inference_ms,
          .tokens = std::move(reply.tokens),
          .finish_reason = std::move(reply.finish_reason)};
}

Outcome RunnerRoute::score(const ScoreRequest& request) {
  auto result = measure(request);
  if (auto* failure = std::get_if<Failure>(&result)) return {.failure = std::move(*failure)};
  auto& reply = std::get<ScoreReply>(std::get<Reply>(result));
  if (reply.inference_ms < 0) return nonsense("a negative time");
  if (reply.log_likelihoods.size() != request.candidates.size()) {
    return nonsense(fmt::format("{} for {}", counted(reply.log_likelihoods.size(), "score"),
                                counted(request.candidates.size(), "candidate")));
  }
  if (std::ranges::any_of(reply.bounds,
                          [&](std::size_t index) { return index >= request.candidates.size(); })) {
    return nonsense("a bound for a candidate that there is not");
  }
  return {.inference_ms = reply.inference_ms,
          .log_likelihoods = std::move(reply.log_likelihoods),
          .bounds = std::move(reply.bounds)};
}

TokenIds RunnerRoute::expand(const Prompt& prompt) {
  if (prompt.media.empty()) return prompt.ids;
  return std::get<ExpandReply>(set_up(ExpandRequest{prompt}, "giving media to")).tokens;
}

std::optional<PeakMemory> RunnerRoute::peak_memory() {
  if (!process_ || interrupted() || std::ranges::count(operations_, "memory") == 0) return std::nullopt;
  try {
    const auto result = exchange(MemoryRequest{}, Seconds(kMemoryReplySeconds));
    const auto* line = std::get_if<std::string>(&result);
    if (line == nullptr) return std::nullopt;
    const auto peak = std::get<PeakMemory>(decode_reply(*line, MemoryRequest{}));
    if (peak == PeakMemory() || peak.resident_bytes.value_or(0) < 0 || peak.device_bytes.value_or(0) < 0)
      return std::nullopt;
    return peak;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<TraceStep> RunnerRoute::trace(const TraceRequest& request) {
  if (std::ranges::find(operations_, "trace") == operations_.end()) {
    throw InputError("this {} runner lacks the operation \"trace\", which golden files need", spec_.kind);
  }
  std::vector<TraceStep> steps = std::get<TraceReply>(set_up(request, "tracing with")).steps;
  const auto whole = [&](const TraceStep& step) { return is_whole(step, steps.front()); };
  if (std::ssize(steps) != request.steps || !std::ranges::all_of(steps, whole)) {
    throw EnvironmentError("the runner's trace lacks steps, logits or fingerprints");
  }
  return steps;
}

}  // namespace assay
