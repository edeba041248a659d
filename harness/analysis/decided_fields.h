// An answer field by field, as `decide` hands it on.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harness/record/row.h"

namespace assay {

// The scorable fields, or else the answer's own properties, or else the one field "answer", whose path is
// empty.
std::vector<Field> answer_fields(const Json& schema);

struct DecidedField {
  std::optional<Json> value;  // absent if the request failed, or the answer lacks it or breaks the schema
  std::optional<double> confidence;  // of a scoring method; beside bounds, the least that it can be
  bool is_unsure = false;
};

std::vector<DecidedField> decided_fields(const Row& row, std::span<const Field> fields,
                                         std::optional<double> least_confidence);

}  // namespace assay
