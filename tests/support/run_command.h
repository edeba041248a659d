#pragma once

#include <string>

#include "harness/base/child_process.h"

namespace assay {

struct CommandResult {
  int status = 0;
  std::string output;
  std::string error_output;
};

// Runs a program to its end with no input. Throws EnvironmentError if it cannot start or takes too long.
CommandResult run_command(const Command& command, Seconds timeout);

}  // namespace assay
