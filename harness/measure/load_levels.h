// Takes a run under load, whose unloaded pass is done, through the levels that are left.
#pragma once

#include "harness/base/observer.h"
#include "harness/measure/rig.h"
#include "harness/record/run_writer.h"

namespace assay {

// The rows go to the file alone. False if the route must be started again first.
bool measure_levels(RunRecord& record, RunWriter& writer, Rig& rig, Observer& observer);

// Whether a run, as it was read, has a request left to send.
bool has_requests_left(const Run& run);

}  // namespace assay
