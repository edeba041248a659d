#pragma once

#include <cstddef>
#include <vector>

#include "harness/base/json.h"
#include "harness/text/schema_walk.h"

namespace assay {

inline constexpr int kMaxIntegerValues = 1024;

// Every value that `property` allows, each once, in the order of Field::values. `root` is the valid schema
// that holds it. Refuses it as unsupported unless that is a finite list of scalars. Adds the steps that it
// took to `steps`, since the properties share kMaxUnfoldingSteps.
std::vector<Json> allowed_values(const Json& root, const SchemaNode& property, std::size_t& steps);

}  // namespace assay
