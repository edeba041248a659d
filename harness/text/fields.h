// A schema as a list of closed questions, which is what the scoring methods can answer.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/base/json.h"

namespace assay {

struct Field {
  std::string name;  // its key; inside objects, theirs come first, with dots between
  // True before false, integers ascending, enums as listed. An object that may be null has {}
  // and null, and its own fields come next.
  std::vector<Json> values;
  std::vector<std::string> path = {name};  // the keys that lead to it, its own the last
};

// What `answer` has for the field; null if it has nothing there.
const Json* find_value(const Json& answer, const Field& field);

// The fields of a valid schema, in its order. Any choice of one value for each satisfies the schema.
// Throws an InputError with the word "unsupported" and the JSON path if the schema allows no such list.
std::vector<Field> scorable_fields(const Json& schema);

// The same, but a nested object is unsupported.
std::vector<Field> flat_fields(const Json& schema);

// The flat fields, or none if the schema is unsupported.
std::vector<Field> closed_fields(const Json& schema);

// One for each of the answer's properties, in any schema. One that is no closed question has no values.
std::vector<Field> member_fields(const Json& schema);

// The answer that gives each field the value beside it, indented by two spaces a level.
std::string answer_with(std::span<const Field> fields, std::span<const Json* const> values);

}  // namespace assay
