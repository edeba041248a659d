// Tables of text. Cells may hold anything that a user or a model wrote; each form keeps that as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct Column {
  std::string heading;
  bool numeric = false;  // aligned to the right
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;  // each as long as `columns`
};

std::string to_terminal(const Table& table);

// One line with no control characters: they are spelled as \n or \u001b.
std::string printable(std::string_view text);

// The same, but newlines stay.
std::string printable_lines(std::string_view text);

}  // namespace assay
