#pragma once

#include <string>

#include "harness/report/study.h"

namespace assay {

// "Ship words." or "Ship none of these."
std::string verdict_headline(const Study& study);

// Whole sentences, which say only what the verdict's figures show.
std::string verdict_reason(const Study& study);

}  // namespace assay
