#pragma once

#include "harness/cli/command.h"

namespace assay {

Subcommand run_subcommand();
Subcommand doctor_subcommand();

}  // namespace assay
