// Comma-, semicolon- and tab-separated text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct TableRow {
  std::size_t number = 0;  // as a spreadsheet counts: from 1, blank rows too
  std::vector<std::string> cells;
};

// The rows that hold anything. The separator is the one that the first line has most of. Throws an InputError
// that starts with `origin` if the text is not UTF-8 or a quote is never closed.
std::vector<TableRow> read_delimited(std::string_view text, std::string_view origin);

}  // namespace assay
