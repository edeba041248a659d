// A run's raw rows, for the terminal. Both forms end by saying what was left out.
#pragma once

#include <string>

#include "harness/analysis/row_selection.h"
#include "harness/record/run.h"

namespace assay {

// A line for each row, with the start of its answer.
std::string render_rows(const RowSelection& selection);

// Case by case: the text, what was expected, and each row's whole answer and probabilities.
std::string render_rows_in_full(const IndexedRun& index, const RowSelection& selection);

}  // namespace assay
