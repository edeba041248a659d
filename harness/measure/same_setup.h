// A run's rows are comparable only if one set-up measured them all.
#pragma once

#include "harness/record/run_record.h"

namespace assay {

// Each throws an InputError that says what differs from when the run started.
void require_same_program(std::string_view program, const ProgramRecord& then, const ProgramRecord& now);
void require_same_model_files(const FileDigests& then, const FileDigests& now);
void require_same_setup(const RunRecord& then, const RunRecord& now);

}  // namespace assay
