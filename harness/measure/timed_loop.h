// Takes an unsealed run through the rest of its schedule.
#pragma once

#include "harness/base/observer.h"
#include "harness/measure/rig.h"
#include "harness/record/run_writer.h"

namespace assay {

// `rig` is started, and the last of the run's sittings is the stored record of that. A request that leaves
// the route stuck, or kills its runner or server a second time, becomes a failed row, and a new sitting goes
// on from there. Any other stop is an EnvironmentError that says how to resume.
void measure_remaining(Run& run, RunWriter& writer, Rig& rig, Observer& observer);

// Writes the summary of what is on disk, seals the run and returns it.
Run seal_run(const RunWriter& writer);

}  // namespace assay
