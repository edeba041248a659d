#pragma once

#include <string>

#include "harness/suite/suite.h"

namespace assay {

// Refuses a grading rule that could not do what was meant on these cases, such as one whose pointer is
// misspelt, with an InputError that starts with `where`.
void check_grading(const Suite& suite, const std::string& where);

}  // namespace assay
