// One method's rows taken apart by field, with each value as a small number.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/indexed_run.h"
#include "harness/base/json.h"

namespace assay {

// An index into GradedField::labels. Values that grade as equal, such as 1 and 1.0, share one.
using Label = std::uint32_t;

struct GradedAnswer {
  std::uint32_t case_rank = 0;  // of its case's id among all the ids
  std::uint32_t unit = 0;       // the rank of the first of the cases that equal it
  Label expected = 0;
  std::optional<Label> given;  // absent if the answer is invalid
  std::optional<Label> per_token;
  std::optional<Label> per_byte;
  const FieldScores* scores = nullptr;  // in the run; null without any
};

struct GradedField {
  std::string name;
  std::vector<Json> labels;
  std::vector<GradedAnswer> answers;  // by case rank, then repeat; never empty
};

// The fields that some measured row is graded on, as the suite first expects them. Fields of one name are
// one field, whatever their cases' schemas.
std::vector<GradedField> graded_fields(const MethodOfRun& side);

}  // namespace assay
