// The command lines that reach a far side through ssh or srun. docs/route-file.md gives the rules.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/child_process.h"
#include "harness/route/route_file.h"

namespace assay {

// On the far side, a runner's mark is in this variable, or follows kJobNameStart in its Slurm job's name.
inline constexpr std::string_view kMarkVariable = "ASSAY_RUNNER";
inline constexpr std::string_view kJobNameStart = "assay-runner-";

// The far side's shell writes these to stderr, around all that the runner writes there. The host's and the
// user's name follow the first.
inline constexpr std::string_view kShellStarted = "assay-shell-started ";
inline constexpr std::string_view kShellEnded = "assay-shell-ended";

// A line that runs `lead`, the prefix's words after ssh's destination, followed by `command`.
std::string shell_line(std::span<const std::string> lead, std::span<const std::string> command);

// `command` behind the route's prefix, whatever that is. Behind ssh or srun it carries `mark`.
Command command_behind_prefix(const RouteSpec& spec, const std::vector<std::string>& command,
                              std::string_view mark);

// An `sh` that reads its script from stdin, where the route's runner or its srun runs.
Command far_shell(const RouteSpec& spec);

}  // namespace assay
