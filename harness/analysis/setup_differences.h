// What differs in how two runs were set up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/record/run.h"

namespace assay {

struct SetupDifference {
  // "harness source", "runner source", "model", "harness dependencies", "runner dependencies", "hardware",
  // "route", "settings" or "suite"
  std::string area;
  std::string name;              // a file, a package or a key
  std::optional<std::string> a;  // absent where the run has no such thing
  std::optional<std::string> b;
  bool is_hash = false;  // the values are SHA-256 digests
};

// In the order of the areas above, then by name.
std::vector<SetupDifference> setup_differences(const Run& a, const Run& b);

}  // namespace assay
