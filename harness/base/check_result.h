#pragma once

#include <string>
#include <vector>

namespace assay {

// What a check found. Notes never fail it.
struct CheckResult {
  std::vector<std::string> failures;
  std::vector<std::string> notes;
};

}  // namespace assay
