#include "harness/table/source_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/table/delimited.h"
#include "harness/table/encoding.h"
#include "harness/table/workbook.h"
#include "harness/text/prompt_size.h"

namespace assay {
namespace {

constexpr std::size_t kRowsToSearch = 50;
constexpr std::array<std::string_view, 12> kUsualHeadings = {"id",       "text",      "context", "message",
                                                             "sentence", "utterance", "body",    "review",
                                                             "label",    "category",  "class",   "intent"};
constexpr std::array<std::string_view, 10> kWordsForTotal = {
    "total", "totals", "grand total", "sum", "summe", "gesamt", "somme", "suma", "totale", "totaal"};

std::span<const TableRow> top_of(const std::vector<TableRow>& rows) {
  return std::span(rows).first(std::min(rows.size(), kRowsToSearch));
}

// How many of the clues' columns `row` names. `context` or `text` is one, if the clues name no other.
std::size_t count_named(const TableRow& row, const TableClues& clues) {
  std::set<std::string> cells;
  for (const std::string& cell : row.cells) cells.insert(as_heading(cell));
  const bool has_text = clues.text_column ? cells.contains(folded(*clues.text_column))
                                          : cells.contains("context") || cells.contains("text");
  const auto is_named = [&](const std::string& name) { return cells.contains(folded(name)); };
  return static_cast<std::size_t>(std::ranges::count_if(clues.label_columns, is_named)) + (has_text ? 1 : 0);
}

bool has_usual_heading(const TableRow& row, const std::vector<TableRow>& rows) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (std::ranges::count(kUsualHeadings, as_heading(row.cells[column])) == 0) continue;
    // A label can be such a word too, but then it comes again.
    const auto same = [&](const TableRow& other) {
      return other.cell(column) == row.cells[column] && other.cells != row.cells;
    };
    if (std::ranges::none_of(rows, same)) return true;
  }
  return false;
}

// The first row that is as full as most. Only the heading of an index column may be missing.
std::size_t first_full_row(std::span<const TableRow> rows) {
  std::map<std::size_t, std::size_t> rows_by_filled;
  for (const TableRow& row : rows) ++rows_by_filled[count_filled(row)];
  std::size_t usual = 2;
  std::size_t most_rows = 0;
  for (const auto& [filled, count] : rows_by_filled) {
    if (filled < 2 || count < most_rows) continue;
    usual = filled;
    most_rows = count;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t filled = count_filled(rows[i]);
    if (filled >= 2 && filled + (is_blank(rows[i].cell(0)) ? 1 : 0) >= usual) return i;
  }
  return 0;
}

std::size_t find_header(const std::vector<TableRow>& rows, const TableClues& clues) {
  const std::span<const TableRow> top = top_of(rows);
  if (clues.is_complete || clues.text_column || !clues.label_columns.empty()) {
    const auto best = std::ranges::max_element(top, {}, [&](const TableRow& row) {
      return count_filled(row) > 1 || clues.is_complete ? count_named(row, clues) : 0;
    });
    if (count_named(*best, clues) > 0) return static_cast<std::size_t>(best - top.begin());
  }
  const std::size_t full = first_full_row(top);
  for (std::size_t i = 0; i < std::min(top.size(), full + 6); ++i) {
    if (count_filled(top[i]) > 1 && has_usual_heading(top[i], rows)) return i;
  }
  return full;
}

double number_in(std::string_view cell) {
  const std::optional<Json> parsed = try_parse_json(cell);
  return parsed && parsed->is_number() ? parsed->get<double>() : 0;
}

// The last row calls itself a total, and holds the sum of a column.
bool ends_with_totals(const std::vector<TableRow>& rows) {
  const auto says_total = [](const std::string& cell) {
    return std::ranges::count(kWordsForTotal, replace_all(as_heading(cell), ":", "")) > 0;
  };
  if (rows.size() < 3 || std::ranges::none_of(rows.back().cells, says_total)) return false;
  for (std::size_t column = 0; column < rows.back().cells.size(); ++column) {
    const double total = number_in(rows.back().cells[column]);
    if (total == 0) continue;
    double sum = 0;
    for (const TableRow& row : std::span(rows).first(rows.size() - 1)) sum += number_in(row.cell(column));
    if (std::abs(sum - total) <= 1e-9 * std::abs(total)) return true;
  }
  return false;
}

void split_at_header(SourceTable& table, std::vector<TableRow> rows, const TableClues& clues) {
  if (rows.empty()) return;
  const auto header = rows.begin() + static_cast<std::ptrdiff_t>(find_header(rows, clues));
  table.header = std::move(*header);
  rows.erase(rows.begin(), header + 1);
  // Files that were joined repeat their header.
  if (count_filled(table.header) > 1) {
    std::erase_if(rows, [&](const TableRow& row) { return row.cells == table.header.cells; });
  }
  if (ends_with_totals(rows)) rows.pop_back();
  table.rows = std::move(rows);
}

SourceTable open_delimited(const fs::path& file, const std::string& bytes, const TableClues& clues) {
  SourceTable table{.origin = file.string()};
  if (clues.sheet) throw InputError("{}: only a workbook has sheets, and this is text", table.origin);
  const DecodedText decoded = decode_text(bytes, clues.encoding, table.origin);
  table.encoding = decoded.encoding;
  table.is_encoding_a_guess = decoded.is_guess;
  table.separator =
      find_separator(decoded.text, clues.label_columns.empty() ? clues.text_column.value_or("text")
                                                               : clues.label_columns.front());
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
  SourceTable table{.origin = fmt::format("{}: sheet \"{}\"", file.string(), sheet), .sheet = sheet};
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
                     fmt::join(rivals, "\", \""),
                     clues.is_complete ? R"("table": {"sheet": ...})" : "--sheet");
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

}  // namespace

std::optional<std::size_t> SourceTable::find_column(std::string_view name) const {
  const std::string wanted = folded(name);
  std::vector<std::size_t> alike;
  std::vector<std::size_t> exact;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (folded(header.cells[column]) == wanted) alike.push_back(column);
    if (to_lower(trim(header.cells[column])) == to_lower(trim(name))) exact.push_back(column);
  }
  if (exact.size() == 1) return exact.front();
  if (alike.size() > 1) {
    throw InputError(R"({}: there are two columns "{}", this and column {}; rename one)",
                     place(header, alike[1]), name, column_letters(alike[0]));
  }
  return alike.empty() ? std::nullopt : std::optional(alike.front());
}

std::size_t SourceTable::require_column(std::string_view name) const {
  if (const std::optional<std::size_t> column = find_column(name)) return *column;
  std::vector<std::string> headings;
  for (const std::string& cell : header.cells) {
    if (!is_blank(cell)) headings.push_back(tidied(cell));
  }
  throw InputError(R"({}: row {}: there is no column "{}"{})", origin, header.number, name,
                   suggestion_or_list(name, headings));
}

std::string_view SourceTable::value(const TableRow& row, std::size_t column) const {
  if (std::ranges::count(row.errors, column) > 0) {
    throw InputError("{}: the cell holds the error {}; mend its formula, or empty it", place(row, column),
                     row.cell(column));
  }
  if (row.cell(column).size() > kMaxTextBytes) {
    throw InputError(
        "{}: the text is too long: it holds more than {}, the limit; shorten it, or delete the row",
        place(row, column), size_text(kMaxTextBytes));
  }
  return row.cell(column);
}

std::string SourceTable::place(const TableRow& row, std::size_t column) const {
  return fmt::format("{}: row {}, column {}", origin, row.number, column_letters(column));
}

SourceTable open_table(const fs::path& file, const TableClues& clues) {
  const std::string bytes = read_file(file);
  SourceTable table =
      is_workbook(bytes) ? open_workbook(file, bytes, clues) : open_delimited(file, bytes, clues);
  if (table.rows.empty()) {
    throw InputError("{}: the table has no cases; it needs a row of headings, and rows below it",
                     table.origin);
  }
  return table;
}

void erase_rows_without_text(SourceTable& table, std::size_t text_column,
                             const std::vector<std::string>& label_columns) {
  std::vector<std::size_t> columns;
  columns.reserve(label_columns.size());
  for (const std::string& name : label_columns) columns.push_back(table.require_column(name));
  std::erase_if(table.rows, [&](const TableRow& row) {
    if (!is_blank(row.cell(text_column))) return false;
    if (std::ranges::all_of(columns, [&](std::size_t column) { return is_blank(row.cell(column)); }))
      return true;
    throw InputError("{}: the row has a label but no text; fill it in, or delete the row",
                     table.place(row, text_column));
  });
}

}  // namespace assay
