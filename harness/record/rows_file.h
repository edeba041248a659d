#pragma once

#include "harness/record/run.h"

namespace assay {

// Reads the rows.jsonl of `run.folder` into `run`, with its hash. Throws an InputError for the file's first
// fault.
void read_rows_file(Run& run);

// Every row, those of levels too. Throws InputError if the file has changed since `run` was read.
std::vector<Row> read_all_rows(const Run& run);

}  // namespace assay
