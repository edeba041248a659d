// Runs a golden file's inputs over the devices and attentions of one runner.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/golden/golden_file.h"
#include "harness/hub/vouched_model.h"
#include "harness/route/runner/runner_route.h"
#include "harness/text/model_text.h"

namespace assay {

struct MatrixOptions {
  Settings flags;  // they beat the route's
  RouteSpec route;
  std::string label;
};

struct Skipped {
  Configuration configuration;
  std::string reason;
};

// The file's dtype, or for a new file the one that was asked for. Throws InputError if they differ.
std::string choose_dtype(const GoldenFile& file, const MatrixOptions& options);

// Throws InputError unless the file has the recipe and weight hashes that running it again takes.
void require_recipe(const GoldenFile& file);

// The runner ends with it. `observer` must outlive it.
class Matrix {
 public:
  // Fetches the model, by default the file's, and greets the runner. Throws EnvironmentError if a device that
  // was asked for is absent.
  Matrix(const GoldenFile& file, const MatrixOptions& options, Observer& observer);

  // The first usable device of each kind, under each attention, as far as the options allow.
  const std::vector<Configuration>& configurations() const { return configurations_; }
  std::string why_not_run(const Configuration& configuration) const;

  // Loads each of `wanted` in turn and calls `visit`. Returns those that the runner refuses to load, such as
  // an attention that the architecture lacks, and throws its InputError if it refuses them all.
  std::vector<Skipped> for_each(const std::vector<Configuration>& wanted, const std::function<void()>& visit);

  // These two load the model again, and so come after for_each. They give nothing, and warn, if the runner
  // cannot do that, or if float32 does not fit in memory.
  std::optional<GoldenEntry> run_again(const Execution& execution, const Recipe& recipe,
                                       const std::vector<Prompt>& prompts, int steps);
  std::optional<OwnRounding> measure_rounding(const GoldenFile& file, const std::vector<Prompt>& prompts);

  const ModelText& text() const { return text_; }

  // The rest is about the configuration that is being visited.
  const MediaSupport& media_support() const { return loaded_.media; }
  const Execution& execution() const { return loaded_.execution; }
  GoldenModel describe_model() const;
  // Throws InputError if the model is from the hub or a bundle, and the runner loaded other files.
  void require_vouched() const;
  // `prompts` are those of build_prompts.
  GoldenEntry run(const Recipe& recipe, const std::vector<Prompt>& prompts, int steps);
  std::vector<TraceStep> trace(const std::string& input, Prompt prompt, int steps);

 private:
  void choose_configurations();
  Machine describe_machine() const;

  Observer* observer_;
  Settings settings_;
  std::string label_;
  bool runs_here_;
  VouchedModel model_;
  ModelText text_;
  RunnerRoute route_;
  HelloReply hello_;
  std::vector<DeviceStatus> devices_;  // one of each kind
  std::vector<Configuration> configurations_;
  Configuration current_;
  LoadReply loaded_;
};

}  // namespace assay
