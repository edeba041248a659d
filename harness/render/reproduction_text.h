#pragma once

#include <string>

#include "harness/analysis/reproduction.h"
#include "harness/base/check_result.h"

namespace assay {

// For the terminal.
std::string render_reproduction(const Reproduction& reproduction, const CheckResult& checked);

}  // namespace assay
