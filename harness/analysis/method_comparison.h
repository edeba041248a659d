// One method of one run against one of another, or of the same.
#pragma once

#include <span>
#include <string>

#include "harness/analysis/case_pairing.h"
#include "harness/analysis/comparison.h"

namespace assay {

struct MethodOfRun {
  const Run* run = nullptr;
  std::string method;
};

// Leaves holm_p to the caller.
MethodComparison compare_answers_and_latencies(const MethodOfRun& a, const MethodOfRun& b,
                                               std::span<const SharedCase> shared, const ChangeRules& rules);

}  // namespace assay
