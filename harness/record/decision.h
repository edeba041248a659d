#pragma once

#include "harness/record/row.h"
#include "harness/record/run_record.h"

namespace assay {

// What `decide` found for one text.
struct Decision {
  Row row;  // has scores
  ModelRecord model;
  Execution execution;
};

}  // namespace assay
