// Writes a suite whose cases hold their exact token ids.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/base/observer.h"
#include "harness/suite/suite.h"

namespace assay {

struct FreezeOptions {
  std::filesystem::path suite;
  std::optional<std::string> model;  // beats the suite's
  std::filesystem::path out;         // gzip if it ends in .gz
};

// Returns what was written. `out` appears whole or not at all, and one that exists is an InputError.
Suite freeze_suite(const FreezeOptions& options, Observer& observer);

}  // namespace assay
