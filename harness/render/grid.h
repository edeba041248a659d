// Tables of text. Cells may hold anything that a user or a model wrote; each form keeps that as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/render/printable.h"  // IWYU pragma: export

namespace assay {

struct GridColumn {
  std::string heading;
  bool numeric = false;  // aligned to the right
};

struct Grid {
  std::vector<GridColumn> columns;
  std::vector<std::vector<std::string>> rows;  // each as long as `columns`
};

std::string to_terminal(const Grid& table);

// GitHub's kind. Cells are not padded: their width would depend on a library's Unicode tables.
std::string to_markdown(const Grid& table);

// RFC 4180, one line for each row, with Unix line ends. A cell that a spreadsheet would take for a formula
// gets an apostrophe before it, unless it is a number in a numeric column.
std::string to_csv(const Grid& table);

// One row, which is not empty, in the same way; but its texts keep their line ends and other control
// characters.
std::string csv_line(const std::vector<std::string>& cells);

// printable(text), with whatever could start inline markup, a link or HTML escaped. Not for the start of a
// line, where a hyphen or a number would still start a list.
std::string markdown_text(std::string_view text);

}  // namespace assay
