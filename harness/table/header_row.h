// Which of a table's rows is its header.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "harness/table/source_table.h"

namespace assay {

// Such as "text" and "label". `heading` is folded.
bool is_usual_heading(std::string_view heading);

// How many of the clues' columns `row` names. A usual heading of texts is one, if the clues name no other.
std::size_t count_named(const TableRow& row, const TableClues& clues);

// Gives `table` its header and the rows below it, without titles or totals.
void split_at_header(SourceTable& table, std::vector<TableRow> rows, const TableClues& clues);

}  // namespace assay
