#include "harness/table/header_row.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "harness/base/json.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::size_t kRowsToSearch = 50;
constexpr auto kUsualHeadings = std::to_array<std::string_view>(
    {"id", "text", "context", "message", "sentence", "utterance", "body", "review", "label", "category",
     "class", "intent", "labels", "prompt", "sentiment", "topic", "rating"});
constexpr std::array<std::string_view, 10> kWordsForTotal = {
    "total", "totals", "grand total", "sum", "summe", "gesamt", "somme", "suma", "totale", "totaal"};

std::span<const TableRow> top_of(const std::vector<TableRow>& rows) {
  return std::span(rows).first(std::min(rows.size(), kRowsToSearch));
}

bool has_usual_heading(const TableRow& row, const std::vector<TableRow>& rows) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (!is_usual_heading(as_heading(row.cells[column]))) continue;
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
  if (clues.is_complete || clues.is_unlabelled || !clues.text_columns.empty() ||
      !clues.label_columns.empty()) {
    const auto best = std::ranges::max_element(top, {}, [&](const TableRow& row) {
      // Otherwise a lone cell is a title.
      const bool is_wide = count_filled(row) > 1 || clues.is_complete;
      const std::size_t named = is_wide || clues.is_unlabelled ? count_named(row, clues) : 0;
      return std::pair(named, is_wide && named > 0);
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

// Records that are lists have headings only if the first of them clearly holds some.
bool starts_with_headings(const std::vector<TableRow>& rows, const TableClues& clues) {
  const TableRow& first = rows.front();
  return first.quoted.size() == first.cells.size() &&
         (has_usual_heading(first, rows) || count_named(first, clues) > 1);
}

void number_the_columns(SourceTable& table) {
  table.has_header = false;
  for (const TableRow& row : table.rows) {
    while (table.header.cells.size() < row.cells.size())
      table.header.cells.push_back(std::to_string(table.header.cells.size() + 1));
  }
}

}  // namespace

bool is_usual_heading(std::string_view heading) { return std::ranges::count(kUsualHeadings, heading) > 0; }

std::size_t count_named(const TableRow& row, const TableClues& clues) {
  std::set<std::string, std::less<>> cells;
  for (const std::string& cell : row.cells) cells.insert(as_heading(cell));
  // A number may name a column by its place, and match any cell by chance.
  const auto is_named = [&](std::string_view name) {
    return cells.contains(folded(name)) && (clues.is_complete || !as_integer(name));
  };
  const bool has_text = clues.text_columns.empty() ? std::ranges::any_of(kTextHeadings, is_named)
                                                   : std::ranges::any_of(clues.text_columns, is_named);
  return static_cast<std::size_t>(std::ranges::count_if(clues.label_columns, is_named)) + (has_text ? 1 : 0);
}

void split_at_header(SourceTable& table, std::vector<TableRow> rows, const TableClues& clues) {
  if (rows.empty()) return;
  if (!clues.has_header || (table.is_typed() && !starts_with_headings(rows, clues))) {
    table.rows = std::move(rows);
    number_the_columns(table);
    return;
  }
  const auto header =
      rows.begin() + static_cast<std::ptrdiff_t>(table.is_typed() ? 0 : find_header(rows, clues));
  table.header = std::move(*header);
  rows.erase(rows.begin(), header + 1);
  // Files that were joined repeat their header.
  if (count_filled(table.header) > 1) {
    std::erase_if(rows, [&](const TableRow& row) { return row.cells == table.header.cells; });
  }
  if (ends_with_totals(rows)) rows.pop_back();
  table.rows = std::move(rows);
}

}  // namespace assay
