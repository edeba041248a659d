// Finds the table in a file: its encoding and separator or its sheet, and its header below any title.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/table/cells.h"

namespace assay {

// What is known of a table before it is opened.
struct TableClues {
  std::optional<std::string> sheet;
  std::optional<std::string> text_column;
  std::vector<std::string> label_columns;
  // These are all the label columns, and the text's is `context` or `text` if unnamed.
  bool is_complete = false;
  std::optional<std::string> encoding;
};

// Every failure is an InputError with the row and column as a spreadsheet numbers them.
struct SourceTable {
  std::string origin;                   // the file and any sheet, to start a message with
  std::optional<char> separator;        // of delimited text
  std::optional<std::string> encoding;  // of delimited text
  bool is_encoding_a_guess = false;
  std::optional<std::string> sheet;       // of a workbook
  std::vector<std::string> other_sheets;  // which were not read
  TableRow header;
  std::vector<TableRow> rows;  // below the header

  // Letter case and spaces do not count. Refuses a heading that stands twice.
  std::optional<std::size_t> find_column(std::string_view name) const;
  std::size_t require_column(std::string_view name) const;

  // Refuses a formula's error, and a text that no model could take.
  std::string_view value(const TableRow& row, std::size_t column) const;
  std::string place(const TableRow& row, std::size_t column) const;
};

// A workbook is known by its content, and anything else is delimited text.
SourceTable open_table(const std::filesystem::path& file, const TableClues& clues);

// Removes rows that have only an id or a note. Refuses one that has a label.
void erase_rows_without_text(SourceTable& table, std::size_t text_column,
                             const std::vector<std::string>& label_columns);

}  // namespace assay
