#include "harness/golden/matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/golden/rounding.h"
#include "harness/measure/model_check.h"
#include "harness/protocol/tolerance.h"
#include "harness/provenance/redact.h"
#include "harness/record/run_record.h"

namespace assay {
namespace {

constexpr int kBestLogits = 5;

std::string kind_of(std::string_view device) { return std::string(device.substr(0, device.find(':'))); }

std::string default_model(const GoldenFile& file) {
  if (!file.model) return std::string(kDefaultModel);
  if (!file.model->revision) {
    throw InputError("{} was recorded from a folder, {}; say where it is with --model", file.path.string(),
                     file.model->name);
  }
  return fmt::format("{}@{}", file.model->name, *file.model->revision);
}

Settings settings_for(const GoldenFile& file, const MatrixOptions& options) {
  if (options.route.server) {
    throw InputError(
        "golden files need logits and layers, which a {} server does not give; use a route of the "
        "kind libtorch or transformers",
        options.route.kind);
  }
  Settings settings = overlay(options.flags, options.route.settings);
  if (settings.quantize.value_or("none") != "none") {
    throw InputError(R"(a golden file holds the tokens of exact weights; take "quantize" out of the route)");
  }
  settings.dtype = choose_dtype(file, options);
  settings.prefix_cache = false;
  if (!settings.model) settings.model = default_model(file);
  if (settings.device == "auto") settings.device.reset();
  return settings;
}

}  // namespace

std::string choose_dtype(const GoldenFile& file, const MatrixOptions& options) {
  const std::optional<std::string> asked = overlay(options.flags, options.route.settings).dtype;
  if (file.dtype.empty()) return asked.value_or("float32");
  if (asked && *asked != file.dtype) {
    throw InputError("{} holds {} and a file holds one dtype; give --dtype {}, or record {} in another file",
                     file.path.string(), file.dtype, file.dtype, *asked);
  }
  return file.dtype;
}

void require_recipe(const GoldenFile& file) {
  if (!file.recipe.empty() && file.model) return;
  throw InputError(
      "{} has no {}, so it cannot be run again; `golden diff` reads it, and `golden record` makes a "
      "new file that can be checked",
      file.path.string(), file.recipe.empty() ? "exact input recipe" : "weight hashes");
}

Matrix::Matrix(const GoldenFile& file, const MatrixOptions& options, Observer& observer)
    : observer_(&observer),
      settings_(settings_for(file, options)),
      label_(options.label),
      runs_here_(options.route.prefix.empty()),
      model_(open_model_for(options.route, settings_.model.value_or(""), observer)),
      text_(model_.local.folder),
      route_(options.route),
      hello_(route_.greet(settings_.device.value_or("auto"))) {
  choose_configurations();
}

void Matrix::choose_configurations() {
  std::string fault = "the runner knows no such device";
  for (const DeviceStatus& device : hello_.devices) {
    const std::string kind = kind_of(device.name);
    if (settings_.device && settings_.device != device.name && settings_.device != kind) continue;
    if (!device.usable) fault = device.detail;
    const auto is_same_kind = [&](const DeviceStatus& other) { return kind_of(other.name) == kind; };
    if (!device.usable || std::ranges::any_of(devices_, is_same_kind)) continue;
    devices_.push_back(device);
    for (const std::string_view attention : kAttentions) {
      if (settings_.attention && settings_.attention != attention) continue;
      configurations_.push_back({kind, std::string(attention), label_});
    }
  }
  if (configurations_.empty()) {
    throw EnvironmentError("cannot use {}: {}; `assay doctor` lists the devices",
                           settings_.device.value_or("any device"), fault);
  }
}

std::string Matrix::why_not_run(const Configuration& configuration) const {
  const auto is_its_kind = [&](const DeviceStatus& device) {
    return kind_of(device.name) == configuration.device;
  };
  if (std::ranges::none_of(devices_, is_its_kind)) {
    const auto known = std::ranges::find_if(hello_.devices, is_its_kind);
    if (known != hello_.devices.end() && !known->usable) return known->detail;
    return settings_.device ? fmt::format("only {} was asked for", *settings_.device)
                            : fmt::format("the runner has no {} device", configuration.device);
  }
  if (std::ranges::find(kAttentions, configuration.attention) == kAttentions.end()) {
    return fmt::format("assay has no attention \"{}\"", configuration.attention);
  }
  if (configuration.label != label_) {
    return configuration.label.empty() ? fmt::format("this machine has the label {}", label_)
                                       : fmt::format("it takes --label {}", configuration.label);
  }
  return fmt::format("only {} was asked for", settings_.attention.value_or(""));
}

std::vector<Skipped> Matrix::for_each(const std::vector<Configuration>& wanted,
                                      const std::function<void()>& visit) {
  std::vector<Skipped> refused;
  std::set<std::string> warned;
  for (const Configuration& configuration : wanted) {
    Execution execution = execution_of(settings_);
    execution.attention = configuration.attention;
    for (const DeviceStatus& device : devices_) {
      if (kind_of(device.name) == configuration.device) execution.device = device.name;
    }
    observer_->status(
        fmt::format("running {} on {} in {}", model_.local.name, configuration.name(), execution.dtype));
    try {
      loaded_ = route_.load(model_.local.folder, execution);
    } catch (const InputError& error) {
      refused.push_back({configuration, error.what()});
      if (refused.size() == wanted.size()) throw;
      continue;
    }
    const Execution& made = loaded_.execution;
    if (kind_of(made.device) != configuration.device || made.attention != execution.attention ||
        made.dtype != execution.dtype) {
      throw EnvironmentError("the runner was asked for {} in {}, and loaded {}-{} in {}",
                             configuration.name(), execution.dtype, made.device, made.attention, made.dtype);
    }
    for (const std::string& warning : loaded_.warnings) {
      if (warned.insert(warning).second) observer_->warning(warning);
    }
    current_ = configuration;
    visit();
  }
  return refused;
}

std::optional<GoldenEntry> Matrix::run_again(const Execution& execution, const Recipe& recipe,
                                             const std::vector<Prompt>& prompts, int steps) {
  const std::string what =
      fmt::format("{} on {} in {}", model_.local.name, execution.device, execution.dtype);
  try {
    std::uint64_t weights = 0;  // at most
    for (const auto& [name, digest] : describe_model().files) weights += digest.size_bytes / 2;
    const std::uint64_t spare =
        runs_here_ ? spare_memory_bytes() : loaded_.inventory.hardware.memory_bytes / 2;
    // A GPU that runs out says so, while the system would end the runner.
    if (execution.device == "cpu" && weights * kComparisonBytesPerWeight > spare) {
      throw EnvironmentError("it does not fit in memory");
    }
    observer_->status(fmt::format("running {}, to tell rounding from a fault", what));
    loaded_ = route_.load(model_.local.folder, execution);
    return run(recipe, prompts, steps);
  } catch (const std::runtime_error& error) {
    throw_if_interrupted();
    observer_->warning(
        fmt::format("a fault may pass for rounding, since {} could not be run: {}", what, error.what()));
    return std::nullopt;
  }
}

std::optional<OwnRounding> Matrix::measure_rounding(const GoldenFile& file,
                                                    const std::vector<Prompt>& prompts) {
  const auto on_cpu = [&](const std::string& dtype) {
    Execution execution = loaded_.execution;
    execution.device = "cpu";
    execution.dtype = dtype;
    execution.kernels = "reference";  // which round the most
    return run_again(execution, file.recipe, prompts, file.steps);
  };
  const std::optional<GoldenEntry> exact = on_cpu("float32");
  if (!exact) return std::nullopt;
  const std::optional<GoldenEntry> rounded = on_cpu(file.dtype);
  return rounded ? std::optional(rounding_between(*exact, *rounded)) : std::nullopt;
}

GoldenModel Matrix::describe_model() const {
  GoldenModel model{model_.local.name, model_.local.revision, loaded_.architecture, loaded_.model_files};
  // The tokenizer and the template show in the inputs' hashes.
  std::erase_if(model.files, [](const auto& file) {
    return file.first != "config.json" && !file.first.ends_with(".safetensors");
  });
  return model;
}

void Matrix::require_vouched() const {
  const std::vector<FileDifference> differences = compare_copy(loaded_.model_files, model_);
  if (differences.empty()) return;
  throw InputError("the files of {} that the runner loaded differ from {}; fetch or copy it again{}",
                   model_.local.name, model_.voucher(), list_differences(differences));
}

Machine Matrix::describe_machine() const {
  const Redactor redactor({Replacement{model_.local.folder, std::string(kModelPlaceholder)}});
  const Hardware& hardware = loaded_.inventory.hardware;
  Machine machine{.runner = hello_.runner,
                  .processor = hardware.cpu,
                  .instruction_sets = hardware.instruction_sets,
                  .kernels = loaded_.execution.kernels,
                  .threads = loaded_.execution.threads};
  for (const DeviceStatus& device : devices_) {
    if (kind_of(device.name) == current_.device) machine.device = redactor.text(device.detail);
  }
  for (const auto& [key, value] : loaded_.details) {
    (key == "libtorch" ? machine.torch : machine.settings[key]) = redactor.text(value);
  }
  return machine;
}

std::vector<TraceStep> Matrix::trace(const std::string& input, Prompt prompt, int steps) {
  throw_if_interrupted();
  const std::string where = fmt::format("input \"{}\"", input);
  for (Media& media : prompt.media) media = adapt_media(std::move(media), loaded_.media, where);
  try {
    return route_.trace({std::move(prompt), steps, kBestLogits});
  } catch (const InputError& error) {
    throw InputError("{}: {}", where, error.what());
  }
}

GoldenEntry Matrix::run(const Recipe& recipe, const std::vector<Prompt>& prompts, int steps) {
  GoldenEntry entry{.configuration = current_, .machine = describe_machine()};
  for (std::size_t i = 0; i < recipe.size(); ++i) {
    Sequence& sequence = entry.sequences[recipe[i].name];
    sequence.steps = trace(recipe[i].name, prompts[i], steps);
    for (const TraceStep& step : sequence.steps) sequence.tokens.push_back(step.best.front().token);
  }
  return entry;
}

}  // namespace assay
