// Cases from a table or from records: a text, a column for each field or one for the answer, and perhaps an
// id.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/suite/case_reader.h"
#include "harness/suite/table_options.h"
#include "harness/table/labelled_rows.h"

namespace assay {

// Whether a file of cases spells them as a suite does, and is no table. `schema` is the suite's, or null.
bool holds_written_cases(const std::filesystem::path& file, const std::string& bytes, const Json* schema);

// All of them: none is left out, and no sample is taken.
LabelledRows read_table_rows(const std::filesystem::path& file, std::string bytes, const Json& schema,
                             const TableOptions& options);

// An empty label leaves its field ungraded. Every failure is an InputError with the place in the file.
// Returns the system turn that the file's chats share, or "".
std::string add_table(const std::filesystem::path& file, std::string bytes, const Json& schema,
                      CaseReader& cases, const TableOptions& options);

// The schema's fields that stand for the labels in lists.
std::vector<std::string> listed_fields(const RowLayout& layout, const Json& schema);

}  // namespace assay
