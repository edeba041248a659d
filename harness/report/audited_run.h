#pragma once

#include <filesystem>
#include <optional>

#include "harness/base/check_result.h"
#include "harness/record/run.h"

namespace assay {

struct AuditedRun {
  Run run;
  CheckResult checked;  // its messages hold no path outside the run
};

// Applies the checks that need neither weights nor source, so the result is the same on any machine. `home`
// holds manifests/. Throws InputError if the run cannot be read at all.
AuditedRun read_audited_run(const std::filesystem::path& folder,
                            const std::optional<std::filesystem::path>& home);

}  // namespace assay
