#pragma once

#include "harness/record/row.h"
#include "harness/record/run_record.h"

namespace assay {

// What `decide` found for one text.
struct Decision {
  Row row;
  std::vector<Field> fields;
  std::string model;
  std::optional<std::string> revision;
  Execution execution;
};

}  // namespace assay
