// Each row against itself, its case and the other rows.
#pragma once

#include "harness/audit/findings.h"
#include "harness/record/run.h"

namespace assay {

// Grades every row again from its text. A row of a case that the suite lacks is left to the schedule's
// check. Linear in the rows.
void check_rows(const Run& run, Findings& findings);

}  // namespace assay
