// Which cases of two runs are the same question.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"

namespace assay {

struct CasePairing {
  std::vector<SharedCase> shared;  // in the order of a's suite
  bool by_content = false;
  std::vector<std::string> prompt_differences;  // between suites that differ on purpose
  std::optional<std::string> refusal;
  std::vector<std::string> notes;
};

// The result points into the runs.
CasePairing pair_cases(const NamedRun& a, const NamedRun& b);

}  // namespace assay
