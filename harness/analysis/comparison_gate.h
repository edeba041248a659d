// `diff --require`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"

namespace assay {

struct Requirements {
  bool same_tokens = false;
  bool same_answers = false;
};

struct GateResult {
  std::vector<std::string> failures;
  std::vector<std::string> notes;
};

// A shared case that failed or was never measured is not known to be the same, so it fails the gate too, as
// does a comparison of nothing.
GateResult check_requirements(std::span<const RunComparison> comparisons, const Requirements& required);

}  // namespace assay
