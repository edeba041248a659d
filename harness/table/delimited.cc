#include "harness/table/delimited.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/table/quotes.h"
#include "harness/text/bridge/table.h"

namespace assay {
namespace {

constexpr std::size_t kRowsToGuessFrom = 200;

// Takes the line that declares it off `text`.
std::optional<char> take_declared_separator(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  const std::string_view bare = line.starts_with('"') ? line.substr(1, line.size() - 2) : line;
  if (bare.size() != 5 || to_lower(bare.substr(0, 4)) != "sep=") return std::nullopt;
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return bare.back();
}

// The parser skips empty lines, and gives a row the offset at which it began to skip.
std::size_t empty_lines_at(std::string_view text, std::size_t offset) {
  std::size_t count = 0;
  for (; offset < text.size() && (text[offset] == '\r' || text[offset] == '\n'); ++offset) {
    if (text[offset] == '\r' || offset == 0 || text[offset - 1] != '\r') ++count;
  }
  return count;
}

// Stops at a failure, which it writes to `error`.
std::vector<TableRow> parse(std::string_view text, char separator, std::size_t most_rows,
                            std::string& error) {
  std::vector<TableRow> rows;
  std::size_t number = 0;
  std::size_t cells = 0;
  std::size_t at = 0;  // the cell's start in `text`, if its quotes are settled
  auto add = [&](const AssayCell& cell) {
    if (cell.column >= kMaxTableColumns || ++cells > kMaxTableCells) {
      error = fmt::format(
          "row {}: the table passes the limit of {} columns or of {} cells; keep only what is needed", number,
          kMaxTableColumns, kMaxTableCells);
      return false;
    }
    if (cell.column == 0) {
      const std::size_t width = rows.empty() ? 0 : rows.back().cells.size();
      number += 1 + empty_lines_at(text, cell.row);
      rows.push_back({number});
      rows.back().cells.reserve(width);
      at = text.find_first_not_of("\r\n", cell.row);
    }
    std::string& content = rows.back().cells.emplace_back(bridge::view(cell.text));
    if (at < text.size() && text[at] == '"') {
      rows.back().quoted.push_back(cell.column);
      at += 2 + static_cast<std::size_t>(std::ranges::count(content, '"'));
    }
    at += content.size() + 1;
    if (content.starts_with(kOwnQuote)) content.front() = '"';
    return true;
  };
  if (!bridge::with_cells(add, [&](AssayCellSink sink) {
        return assay_table_read(bridge::bytes(text), separator, most_rows, sink, bridge::into(error));
      })) {
    error += "; save it as CSV in UTF-8";
  }
  return rows;
}

bool has_cell(const std::vector<TableRow>& rows, const std::string& wanted) {
  return std::ranges::any_of(rows, [&](const TableRow& row) {
    return std::ranges::any_of(row.cells,
                               [&](const std::string& cell) { return as_heading(cell) == wanted; });
  });
}

// A row counts once for being split at all, and once more for having the commonest width.
std::size_t evenness(const std::vector<TableRow>& rows) {
  std::map<std::size_t, std::size_t> rows_by_width;
  std::size_t split_rows = 0;
  std::size_t commonest = 0;
  for (const TableRow& row : rows) {
    if (row.cells.size() < 2) continue;
    ++split_rows;
    commonest = std::max(commonest, ++rows_by_width[row.cells.size()]);
  }
  return split_rows + commonest;
}

// Those after a comma in prose do.
std::ptrdiff_t count_spaced_cells(const std::vector<TableRow>& rows) {
  std::ptrdiff_t count = 0;
  for (const TableRow& row : rows)
    count += std::ranges::count_if(row.cells, [](const std::string& cell) { return cell.starts_with(' '); });
  return count;
}

// A table that was copied from a chat or a README.
void erase_code_fence(std::vector<TableRow>& rows) {
  const auto is_fence = [](const TableRow& row) {
    return row.cells.size() == 1 && row.cell(0).starts_with("```");
  };
  if (rows.size() < 2 || !is_fence(rows.front()) || !is_fence(rows.back())) return;
  rows.pop_back();
  rows.erase(rows.begin());
}

}  // namespace

char find_separator(std::string_view text, std::string_view heading) {
  if (const std::optional<char> declared = take_declared_separator(text)) return *declared;
  const std::string_view first_line = trim(text).substr(0, trim(text).find_first_of("\r\n"));
  std::array separators = {',', ';', '\t'};
  std::ranges::stable_sort(separators, std::greater(),
                           [&](char c) { return std::ranges::count(first_line, c); });

  char best = separators.front();
  std::tuple<std::size_t, bool, std::ptrdiff_t> best_fit;
  for (const char separator : separators) {
    std::string error;
    const std::vector<TableRow> rows = parse(text, separator, kRowsToGuessFrom, error);
    const std::tuple fit(evenness(rows), separator == '\t', -count_spaced_cells(rows));
    if (!heading.empty() && has_cell(rows, folded(heading))) return separator;
    if (std::get<0>(fit) > 0 && fit > best_fit) {
      best = separator;
      best_fit = fit;
    }
  }
  return best;
}

std::vector<TableRow> read_delimited(std::string_view text, std::string_view origin, char separator) {
  take_declared_separator(text);
  std::string settled(text);
  settle_quotes(settled, separator, origin);
  std::string error;
  std::vector<TableRow> rows = parse(settled, separator, std::numeric_limits<std::size_t>::max(), error);
  if (!error.empty()) throw InputError("{}: {}", origin, error);
  erase_blank_rows(rows);
  erase_code_fence(rows);
  return rows;
}

}  // namespace assay
