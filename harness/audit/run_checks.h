// What a run that could be read must hold to.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "harness/audit/findings.h"
#include "harness/record/run.h"

namespace assay {

// run.json against the suite and the folder.
void check_record(const Run& run, Findings& findings);

// `finals` are the records of all the final runs of the run's suite, its own too.
void check_among_finals(const Run& run, std::span<const RunRecord> finals, Findings& findings);

// Each row against itself, its case and the other rows.
// Grades every row again from its text. A row of a case that the suite lacks is left to the schedule's
// check. Linear in the rows.
void check_rows(const Run& run, Findings& findings);

// How a run's levels of load depart from its plan and its arrivals, if they do.
std::optional<std::string> load_fault(const Run& run);

// Fails what looks like a credential or a home folder in run.json, in the suite's description or in a row's
// error. What the model was asked and what it answered may hold anything. No message repeats a credential.
void check_privacy(const Run& run, Findings& findings);

}  // namespace assay
