// A user's table or records as rows of cells below a header, whatever file they came from.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/table/cells.h"

namespace assay {

// The headings of a column of texts, the likeliest first.
inline constexpr std::array<std::string_view, 3> kTextHeadings = {"context", "text", "prompt"};

// What is known of a table before it is opened.
struct TableClues {
  std::optional<std::string> sheet;
  std::optional<std::string> split;
  std::optional<std::string> encoding;
  bool has_header = true;
  std::vector<std::string> text_columns;
  std::vector<std::string> label_columns;
  std::optional<std::string> id_column;
  // They come from a suite, and name all the label columns.
  bool is_complete = false;
  std::string flag_prefix;     // as in --pool-split
  bool is_unlabelled = false;  // so it may have just one column

  // For a message: the flag of `init`, or the key of a suite.
  std::string way_to_name(std::string_view option) const;
};

enum class TableForm : char { kDelimited, kWorkbook, kJsonLines, kJson, kParquet };

// Every failure is an InputError with the row and column as a spreadsheet numbers them, or the record and
// key.
struct SourceTable {
  std::string origin;  // the file and any sheet or split, to start a message with
  TableForm form = TableForm::kDelimited;
  std::optional<char> separator;        // of delimited text
  std::optional<std::string> encoding;  // of text
  bool is_encoding_a_guess = false;
  std::optional<std::string> sheet;       // of a workbook
  std::vector<std::string> other_sheets;  // which were not read
  std::optional<std::string> split;
  bool has_header = true;  // otherwise the headings are the columns' numbers
  TableRow header;
  std::vector<TableRow> rows;                                   // below the header
  std::map<std::size_t, std::vector<std::string>> class_names;  // by column, where the file names them
  std::string system_prompt;                                    // that all its chats share

  // Whether a cell is JSON unless it is quoted.
  bool is_typed() const { return form >= TableForm::kJsonLines; }

  // Letter case and spaces do not count. Refuses a heading that stands twice.
  std::optional<std::size_t> find_column(std::string_view name) const;
  std::size_t require_column(std::string_view name) const;
  // As a user names one: by its exact heading, by one like it, or by its number from 1.
  std::size_t column_named(std::string_view name) const;
  // Whether `name` is a heading; a number may be a place.
  bool has_heading(std::string_view name) const;
  // That of the widest row, or of the header.
  std::size_t width() const;
  // A name for which column_named gives it.
  std::string name_for(std::size_t column) const;

  // Refuses a formula's error, and a text that no model could take.
  std::string_view value(const TableRow& row, std::size_t column) const;

  std::string_view row_word() const;                   // "row", "line" or "record"
  std::string column_label(std::size_t column) const;  // "B" as in a spreadsheet, or else "2"
  std::string place(std::size_t row_number) const;
  std::string place(const TableRow& row, std::size_t column) const;
};

// Holds records to the limits, with an InputError that starts with `origin`.
void check_table_size(std::size_t records, std::size_t columns, std::string_view origin);

}  // namespace assay
