// A runner with a fixture loaded, on the CPU and one thread unless told otherwise.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "harness/protocol/messages.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/runner.h"

namespace assay::libtorch {

// The CPU first.
inline const std::vector<std::string>& usable_devices() {
  static const std::vector<std::string> kNames = [] {
    const auto hello = std::get<HelloReply>(Runner().answer(HelloRequest{}));
    std::vector<std::string> names;
    for (const DeviceStatus& device : hello.devices) {
      if (device.usable) names.push_back(device.name);
    }
    return names;
  }();
  return kNames;
}

class Loaded {
 public:
  explicit Loaded(const Fixture& fixture, Execution execution = {}) {
    if (execution.device == "auto") execution.device = "cpu";
    execution.threads = 1;
    reply = std::get<LoadReply>(runner_.answer(LoadRequest{fixture.path().string(), execution}));
  }

  GenerateReply generate(const Prompt& prompt, int most = 12, const TokenIds& end_tokens = {}) {
    return std::get<GenerateReply>(runner_.answer(GenerateRequest{prompt, most, end_tokens}));
  }
  std::vector<double> score(const std::string& method, const Prompt& prompt,
                            const std::vector<Candidate>& candidates) {
    return std::get<ScoreReply>(runner_.answer(ScoreRequest{method, prompt, candidates})).log_likelihoods;
  }
  TokenIds expand(const Prompt& prompt) {
    return std::get<ExpandReply>(runner_.answer(ExpandRequest{prompt})).tokens;
  }
  std::vector<TraceStep> trace(const Prompt& prompt, int steps, int best) {
    return std::get<TraceReply>(runner_.answer(TraceRequest{prompt, steps, best})).steps;
  }
  CheckReply check() { return std::get<CheckReply>(runner_.answer(CheckRequest{})); }

  LoadReply reply;

 private:
  Runner runner_;
};

}  // namespace assay::libtorch
