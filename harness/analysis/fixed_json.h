#pragma once

#include <string>

#include "harness/base/json.h"

namespace assay {

// Indented by two spaces, with six decimals for every number that is not of an integer type: the form of
// files that must come out byte for byte the same everywhere.
std::string dump_fixed(const Json& value);

}  // namespace assay
