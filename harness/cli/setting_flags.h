#pragma once

#include "harness/cli/command.h"
#include "harness/suite/settings.h"

namespace assay {

// The flags that say which model answers and how, for `run` and `decide`.
void declare_model_flags(Arguments& arguments, Settings& settings);

// Those and every other setting, for `run` and `campaign`.
void declare_setting_flags(Arguments& arguments, Settings& settings);

}  // namespace assay
