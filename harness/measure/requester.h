// One timed request, from a case to its graded row.
#pragma once

#include <optional>

#include "harness/measure/media_inputs.h"
#include "harness/measure/methods.h"
#include "harness/record/row.h"
#include "harness/record/schedule.h"
#include "harness/suite/grade.h"

namespace assay {

struct Answer {
  Row row;
  std::optional<Failure::Kind> failure;
};

// The suite, the methods and the model must outlive it.
class Requester {
 public:
  // `methods` are prepared, and hold each that a slot will name.
  Requester(const Suite& suite, const Methods& methods, ModelAccess model, MediaInputs media = {});

  // Nothing is kept from one request to the next: every method pays for its own preparation every time.
  // Media is decoded before the clock starts.
  // Throws EnvironmentError if the route is gone.
  Answer ask(const Slot& slot) const;

 private:
  const Suite* suite_;
  const Methods* methods_;
  ModelAccess model_;
  MediaInputs media_;
  Grader grader_;
};

}  // namespace assay
