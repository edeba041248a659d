// Cases from a CSV or TSV file: a `context` (or `text`) column, a column for each field, and perhaps `id`.
#pragma once

#include <filesystem>

#include "harness/suite/case_reader.h"

namespace assay {

bool is_table(const std::filesystem::path& file);

// An empty label leaves its field ungraded. Every failure is an InputError with the row and column as a
// spreadsheet numbers them.
void add_table(const std::filesystem::path& file, const Json& schema, CaseReader& cases);

}  // namespace assay
