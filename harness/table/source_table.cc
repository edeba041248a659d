#include "harness/table/source_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/text/prompt_size.h"

namespace assay {

std::string TableClues::way_to_name(std::string_view option) const {
  return is_complete ? fmt::format(R"("table": {{"{}": ...}})", option)
                     : fmt::format("--{}{}", flag_prefix, option);
}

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
                     place(header, alike[1]), name, column_label(alike[0]));
  }
  return alike.empty() ? std::nullopt : std::optional(alike.front());
}

std::size_t SourceTable::require_column(std::string_view name) const {
  if (const std::optional<std::size_t> column = find_column(name)) return *column;
  std::vector<std::string> headings;
  for (const std::string& cell : header.cells) {
    if (!is_blank(cell)) headings.push_back(tidied(cell));
  }
  throw InputError(R"({}: there is no column "{}"{})", header.number == 0 ? origin : place(header.number),
                   name, suggestion_or_list(name, headings));
}

std::size_t SourceTable::column_named(std::string_view name) const {
  if (std::ranges::count(header.cells, tidied(name), tidied) == 1)
    return static_cast<std::size_t>(std::ranges::find(header.cells, tidied(name), tidied) -
                                    header.cells.begin());
  const std::int64_t number = as_integer(name).value_or(0);
  if (number < 1 || find_column(name)) return require_column(name);
  if (std::cmp_less_equal(number, header.cells.size())) return static_cast<std::size_t>(number) - 1;
  throw InputError("{}: there is no column {}, since the table has {}", origin, number, header.cells.size());
}

bool SourceTable::has_heading(std::string_view name) const { return !as_integer(name) && find_column(name); }

std::size_t SourceTable::width() const {
  std::size_t most = header.cells.size();
  for (const TableRow& row : rows) most = std::max(most, row.cells.size());
  return most;
}

std::string SourceTable::name_for(std::size_t column) const {
  const std::string heading = tidied(header.cell(column));
  if (heading.empty() || std::ranges::count(header.cells, heading, tidied) > 1)
    return std::to_string(column + 1);
  return std::ranges::count(header.cells, folded(heading), folded) > 1 ? heading : folded(heading);
}

std::string_view SourceTable::value(const TableRow& row, std::size_t column) const {
  if (std::ranges::count(row.errors, column) > 0) {
    if (is_typed()) throw InputError("{}: it holds binary data, and no text in UTF-8", place(row, column));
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

std::string_view SourceTable::row_word() const {
  if (!is_typed()) return "row";
  return form == TableForm::kJsonLines ? "line" : "record";
}

std::string SourceTable::column_label(std::size_t column) const {
  return is_typed() || !has_header ? std::to_string(column + 1) : column_letters(column);
}

std::string SourceTable::place(std::size_t row_number) const {
  return fmt::format("{}: {} {}", origin, row_word(), row_number);
}

std::string SourceTable::place(const TableRow& row, std::size_t column) const {
  const std::string where = row.number == 0 ? origin + ":" : place(row.number) + ",";
  if (is_typed() && has_header)
    return fmt::format("{} key \"{}\"", where, abbreviate(header.cell(column), 60));
  return fmt::format("{} column {}", where, column_label(column));
}

void check_table_size(std::size_t records, std::size_t columns, std::string_view origin) {
  if (records <= kMaxRecords && columns <= kMaxTableColumns && records * columns <= kMaxTableCells) return;
  throw InputError(
      "{}: the table passes the limit of {} records, {} columns or {} cells; keep only what is needed",
      origin, kMaxRecords, kMaxTableColumns, kMaxTableCells);
}

}  // namespace assay
