// Finds the table in a file: its encoding and separator, its sheet or its split, and its header below any
// title.
#pragma once

#include <filesystem>
#include <string>

#include "harness/table/source_table.h"

namespace assay {

// `bytes` are the file's, from read_data_file. A clue such as "data.text" makes columns of the members of
// `data`.
SourceTable open_table(const std::filesystem::path& file, std::string bytes, const TableClues& clues);

}  // namespace assay
