// How intervals and tests are written for people.
#pragma once

#include <string>

#include "harness/analysis/comparison.h"

namespace assay {

std::string format_ratio_interval(const Estimate& ratio);  // "5.20 to 6.31", or a dash

// "McNemar p = 0.031, Holm p = 0.062", without the correction where it changes nothing; "" if nothing is
// graded.
std::string format_test(const MethodComparison& comparison);

}  // namespace assay
