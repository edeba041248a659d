// Comma-, semicolon- and tab-separated text, in UTF-8. Excel's first line `sep=;` is obeyed, and is no row.
#pragma once

#include <string_view>
#include <vector>

#include "harness/table/cells.h"

namespace assay {

// The separator that makes `heading` a cell near the top, or else the one that gives the most even rows.
char find_separator(std::string_view text, std::string_view heading = {});

// The rows that hold anything. Throws an InputError that starts with `origin` if they pass a limit, or a
// quote leaves in doubt where a cell ends.
std::vector<TableRow> read_delimited(std::string_view text, std::string_view origin, char separator);

}  // namespace assay
