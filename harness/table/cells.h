// The rows of a table, and the spellings of a cell that people take for the same.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct TableRow {
  std::size_t number = 0;  // as a spreadsheet counts: from 1, blank rows too
  std::vector<std::string> cells;
  std::vector<std::size_t> errors;  // the columns that hold a formula's error
  std::vector<std::size_t> quoted;  // the columns that stood in quotes, or are JSON's strings; ascending
  std::vector<std::size_t> nulls;   // the columns that are JSON's null; their cells are empty

  // Empty past the row's end.
  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
  bool is_quoted(std::size_t column) const { return std::ranges::binary_search(quoted, column); }
  bool is_null(std::size_t column) const { return std::ranges::count(nulls, column) > 0; }

  // For a record's values: a string, or anything else as JSON.
  void set_text(std::size_t column, std::string_view text);
  void set_json(std::size_t column, std::string_view json);
};

inline bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80U; }

// "A" for 0, "AA" for 26.
std::string column_letters(std::size_t column);

// Here a space is also a line end, a non-breaking or a zero-width space.
bool is_blank(std::string_view cell);
std::size_t count_filled(const TableRow& row);
void erase_blank_rows(std::vector<TableRow>& rows);

// Trimmed, with one plain space for each run of spaces, and with accents composed.
std::string tidied(std::string_view cell);

// Tidied, in lower case.
std::string folded(std::string_view cell);

// What is left of a text without its letter case, its spaces and its choice of Unicode form.
std::string bare_letters(std::string_view text);

// TRUE, yes, y, 1 and their opposites, and what Excel writes in other languages. `word` is folded.
std::optional<bool> as_boolean(std::string_view word);

// 4, 4.0 and a spreadsheet's 4E+00. `word` is folded.
std::optional<std::int64_t> as_integer(std::string_view word);

// Tidied, and a whole number in its plain spelling.
std::string plain_label(std::string_view cell);

// Folded, or empty for a cell that is too long to be a heading.
std::string as_heading(std::string_view cell);

}  // namespace assay
