#include "harness/table/open_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <new>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/table/delimited.h"
#include "harness/table/encoding.h"
#include "harness/table/file_kinds.h"
#include "harness/table/header_row.h"
#include "harness/table/json_records.h"
#include "harness/table/nested_cells.h"
#include "harness/table/parquet_table.h"
#include "harness/table/workbook.h"

namespace assay {
namespace {

// One that the header is likely to have.
std::string likely_heading(const TableClues& clues) {
  if (!clues.has_header) return "";
  if (!clues.label_columns.empty()) return clues.label_columns.front();
  return clues.text_columns.empty() ? "text" : clues.text_columns.front();
}

SourceTable open_delimited(const fs::path& file, const std::string& bytes, const TableClues& clues) {
  SourceTable table{.origin = file.string()};
  const DecodedText decoded = decode_text(bytes, clues.encoding, table.origin);
  table.encoding = decoded.encoding;
  table.is_encoding_a_guess = decoded.is_guess;
  table.separator = find_separator(decoded.text, likely_heading(clues));
  split_at_header(table, read_delimited(decoded.text, table.origin, *table.separator), clues);

  for (const TableRow& row : table.rows) {
    for (std::size_t column = table.header.cells.size(); column < row.cells.size(); ++column) {
      if (is_blank(row.cells[column])) continue;
      throw InputError("{}: the cell has no heading; quote a text that holds the separator",
                       table.place(row, column));
    }
  }
  return table;
}

SourceTable open_sheet(const fs::path& file, std::string_view bytes, const std::string& sheet,
                       const TableClues& clues) {
  SourceTable table{.origin = fmt::format("{}: sheet \"{}\"", file.string(), sheet),
                    .form = TableForm::kWorkbook,
                    .sheet = sheet};
  split_at_header(table, read_worksheet(bytes, sheet, file.string()), clues);
  return table;
}

// The one visible sheet that fits the clues best.
SourceTable choose_sheet(const fs::path& file, std::string_view bytes, const std::vector<Worksheet>& sheets,
                         const TableClues& clues) {
  std::vector<std::string> rivals;
  SourceTable best{.origin = file.string()};
  std::size_t best_fit = 0;
  for (const Worksheet& sheet : sheets) {
    if (!sheet.is_visible) continue;
    SourceTable table = open_sheet(file, bytes, sheet.name, clues);
    if (table.rows.empty()) continue;
    const std::size_t fit = (2 * count_named(table.header, clues)) + (count_filled(table.header) > 1 ? 2 : 1);
    if (fit > best_fit) {
      rivals.clear();
      best = std::move(table);
      best_fit = fit;
    }
    if (fit == best_fit) rivals.push_back(sheet.name);
  }
  if (rivals.size() > 1) {
    throw InputError(R"({}: the table could be on any of the sheets "{}"; name one with {})", file.string(),
                     fmt::join(rivals, "\", \""), clues.way_to_name("sheet"));
  }
  return best;
}

SourceTable open_workbook(const fs::path& file, std::string_view bytes, const TableClues& clues) {
  const std::vector<Worksheet> sheets = list_worksheets(bytes, file.string());
  std::vector<std::string> names;
  names.reserve(sheets.size());
  for (const Worksheet& sheet : sheets) names.push_back(sheet.name);
  const auto named = std::ranges::find(names, folded(clues.sheet.value_or("")), folded);
  if (clues.sheet && named == names.end()) {
    throw InputError(R"({}: there is no sheet "{}"{})", file.string(), *clues.sheet,
                     suggestion_or_list(*clues.sheet, names));
  }
  SourceTable table =
      clues.sheet ? open_sheet(file, bytes, *named, clues) : choose_sheet(file, bytes, sheets, clues);
  std::erase(names, table.sheet.value_or(""));
  table.other_sheets = std::move(names);
  return table;
}

SourceTable open_json(const fs::path& file, std::string bytes, const TableClues& clues) {
  DecodedText decoded =
      decode_text(std::exchange(bytes, {}), clues.encoding.value_or("UTF-8"), file.string());
  SourceTable table = read_json_records(file, std::move(decoded.text), clues);
  table.encoding = decoded.encoding;
  if (table.header.cells.empty()) split_at_header(table, std::exchange(table.rows, {}), clues);
  return table;
}

SourceTable open_by_kind(const fs::path& file, std::string bytes, const TableClues& clues) try {
  const FileKind kind = kind_of_file(file, bytes);
  if (clues.sheet && kind != FileKind::kWorkbook)
    throw InputError("{}: only a workbook has sheets, and this is none", file.string());
  if (kind == FileKind::kJson) return open_json(file, std::move(bytes), clues);
  if (kind == FileKind::kParquet) return read_parquet(bytes, file.string());
  return kind == FileKind::kWorkbook ? open_workbook(file, bytes, clues) : open_delimited(file, bytes, clues);
} catch (const std::bad_alloc&) {
  throw InputError("{}: the table is too large for the memory that is free; keep only what is needed",
                   file.string());
}

// "a.b.c" needs the members of "a", and then those of "a.b".
void reach_member(SourceTable& table, const std::string& name) {
  for (std::size_t dot = name.find('.'); dot != kNowhere && !table.find_column(name);
       dot = name.find('.', dot + 1)) {
    const std::optional<std::size_t> column = table.find_column(name.substr(0, dot));
    if (column && first_object_in(table, *column)) add_member_columns(table, *column);
  }
}

}  // namespace

SourceTable open_table(const fs::path& file, std::string bytes, const TableClues& clues) {
  SourceTable table = open_by_kind(file, std::move(bytes), clues);
  if (clues.split && !table.split)
    throw InputError("{}: only a JSON object of lists has splits, and this is none", file.string());
  if (table.rows.empty()) {
    throw InputError("{}: the table has no cases{}", table.origin,
                     table.is_typed() ? "" : "; it needs a row of headings, and rows below it");
  }
  if (table.is_typed()) read_chats(table);
  for (const std::string& name : clues.text_columns) reach_member(table, name);
  for (const std::string& name : clues.label_columns) reach_member(table, name);
  if (clues.id_column) reach_member(table, *clues.id_column);
  return table;
}

}  // namespace assay
