#pragma once

#include <filesystem>
#include <optional>

#include <span>
#include <vector>
#include "harness/base/check_result.h"
#include "harness/record/run.h"

namespace assay {

inline constexpr std::size_t kLeastRunsForAThread = 4;

struct AuditedRun {
  Run run;
  CheckResult checked;  // its messages hold no path outside the run
};

// Applies the checks that need neither weights nor source, so the result is the same on any machine. `home`
// holds manifests/. Throws InputError if the run cannot be read at all.
std::vector<AuditedRun> read_audited_runs(std::span<const std::filesystem::path> folders,
                                          const std::optional<std::filesystem::path>& home);

}  // namespace assay
