// A schema as a list of closed questions, which is what the scoring methods can answer.
#pragma once

#include <string>
#include <vector>

#include "harness/base/json.h"

namespace assay {

struct Field {
  std::string name;
  std::vector<Json> values;  // never empty; true before false, integers ascending, enums as listed
};

// The fields of a valid schema, in its order. Any choice of one value for each satisfies the schema.
// Throws an InputError with the word "unsupported" and the JSON path if the schema allows no such list.
std::vector<Field> scorable_fields(const Json& schema);

}  // namespace assay
