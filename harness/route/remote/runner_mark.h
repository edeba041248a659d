// Every runner behind ssh or srun carries a random mark, by which it can be found there and ended.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/route/route_file.h"

namespace assay {

// How the mark of each of this process's runners starts.
const std::string& runner_owner();

// Marks later runners as those of another process, whose runner_owner() is `owner`. Call it before any
// thread starts. Throws InputError if `owner` is no such value.
void set_runner_owner(const std::string& owner);

std::string new_runner_mark();

struct RunnerCheck {
  bool gone = false;    // false too if the far side could not be asked
  std::string outcome;  // a sentence with no host or user name, fit for a record
  bool reached = true;  // false if ssh could not connect
};

// Ends, on the far side, the processes or Slurm jobs that have this mark or this owner and no others, and
// looks again. Absent for a route with neither ssh nor srun. Works after an interrupt, never throws, and
// takes at most a minute.
std::optional<RunnerCheck> ensure_runners_gone(const RouteSpec& spec, std::string_view mark);

// The mark of a runner that `outcome` could not call gone.
std::optional<std::string> mark_left_in(std::string_view outcome);

}  // namespace assay
