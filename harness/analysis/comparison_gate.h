// The gates of `diff`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/margin_gate.h"
#include "harness/base/check_result.h"

namespace assay {

struct Requirements {
  bool same_tokens = false;
  bool same_answers = false;
};

// The failures. Whatever either run measured and the comparison does not cover is not known to be the same,
// so it fails the gate too: a failed request, a case or method that a side lacks, a comparison of nothing.
std::vector<std::string> check_requirements(std::span<const RunComparison> comparisons,
                                            const Requirements& required);

// The same for --max-accuracy-drop. A note says why a pair passed.
CheckResult check_accuracy_drop(std::span<const RunComparison> comparisons, double margin);

// What either run measured and the comparison leaves out.
std::vector<std::string> uncovered_by(const RunComparison& comparison);

// As a note if it passed, and otherwise as a failure.
void add_result(std::string_view subject, const GateResult& result, CheckResult& checked);

}  // namespace assay
