#pragma once

#include "harness/report/pairings.h"
#include "harness/report/study.h"

namespace assay {

// Fills in the matchups, the notes and the head-to-head from the runs and the contenders.
// docs/what-to-ship.md says which runs are compared, and which two contenders go head to head.
void compare_contenders(Study& study, Pairings& pairings);

}  // namespace assay
