// Whether a model beats `words`, the control that needs none.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"

namespace assay {

inline constexpr double kSignificance = 0.05;

// A paired difference in what counts as accuracy: micro-F1 with a set of labels, and otherwise whole answers.
struct AccuracyGap {
  Figure difference;  // b - a
  double p = 1;       // two-sided, uncorrected
  bool is_in_f1 = false;

  AccuracyGap reversed() const;
  // Whether the interval, and the test after a correction to `corrected_p`, both rule out 0.
  bool is_shown(double corrected_p) const;
};

AccuracyGap accuracy_gap(const MethodComparison& comparison);

struct ControlResult {
  enum class Outcome : char { kBeats, kNotShown, kLoses };

  std::string method;  // the model's, or its contender's name
  AccuracyGap gap;     // the model less the control
  double corrected_p = 1;
  Outcome outcome = Outcome::kNotShown;
};

// Sets each outcome, with all of them as one family.
void judge_against_control(std::span<ControlResult> results);

// For those of `comparisons` that are graded, and set a model against the control.
std::vector<ControlResult> control_results(std::span<const MethodComparison> comparisons);

// The same within a run; empty if it has no control.
std::vector<ControlResult> control_results(const Run& run);

// [{"method", "beats_control", "outcome", "measure", "difference", "p"}]
Json control_to_json(std::span<const ControlResult> results);

}  // namespace assay
