#pragma once

#include "harness/audit/findings.h"
#include "harness/record/run.h"

namespace assay {

// Fails what looks like a credential or a home folder in run.json, in the suite's description or in a row's
// error. What the model was asked and what it answered may hold anything. No message repeats a credential.
void check_privacy(const Run& run, Findings& findings);

}  // namespace assay
