#pragma once

#include <string>
#include <vector>

#include "harness/report/study.h"

namespace assay {

// Those of the runs, their methods and their comparisons, with like ones said once; then what each mark
// means.
std::vector<std::string> warnings_of(const Study& study);

}  // namespace assay
