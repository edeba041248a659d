// Holds a model to the hashes in a run's record. A difference is an InputError that names the files.
#pragma once

#include <optional>
#include <string>

#include "harness/record/run_record.h"

namespace assay {

// For two runners' copies: every file that shapes an answer must be in both, and the same.
void require_recorded_files(const FileDigests& recorded, const FileDigests& found);

// For any two routes. Returns why the weights could not be held to the record, if so.
std::optional<std::string> hold_to_recorded_model(const RunRecord& recorded, const RunRecord& now);

}  // namespace assay
