// Gates that let b be worse than a by a margin: --max-slowdown and --max-accuracy-drop.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "harness/analysis/rounds.h"

namespace assay {

struct Margins {
  std::optional<double> slowdown;
  std::optional<double> accuracy_drop;
};

struct GateResult {
  enum class Kind : char { kPassed, kWorse, kTooFew, kNotMeasured };

  Kind kind = Kind::kPassed;
  std::string message;  // why; for too few data, with how many it would take
};

GateResult judge_slowdown(const RoundsRatio& ratio, double margin);

// `gains` is b's share of right answers less a's, for each distinct case.
GateResult judge_accuracy_drop(std::span<const CaseScore> gains, double margin);

}  // namespace assay
