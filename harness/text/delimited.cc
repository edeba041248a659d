#include "harness/text/delimited.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/text/bridge/bridge.h"

namespace assay {
namespace {

// The parser lets an open quote run to the end in silence. This last row then goes missing.
constexpr std::string_view kEndMark = "\x1F";

char guess_separator(std::string_view text) {
  const std::string_view first_line = trim(text).substr(0, trim(text).find_first_of("\r\n"));
  return std::ranges::max({',', ';', '\t'}, {}, [&](char c) { return std::ranges::count(first_line, c); });
}

// The parser skips empty lines, and gives a row the offset at which it began to skip.
std::size_t empty_lines_at(std::string_view text, std::size_t offset) {
  std::size_t count = 0;
  for (; offset < text.size() && (text[offset] == '\r' || text[offset] == '\n'); ++offset) {
    if (text[offset] == '\r' || offset == 0 || text[offset - 1] != '\r') ++count;
  }
  return count;
}

}  // namespace

std::vector<TableRow> read_delimited(std::string_view text, std::string_view origin) {
  const std::string marked = fmt::format("{}\n{}", text, kEndMark);
  std::string records;
  std::string error;
  if (!assay_table_read(bridge::bytes(marked), guess_separator(text), bridge::into(records),
                        bridge::into(error))) {
    throw InputError("{}: {}; save it as CSV in UTF-8", origin, error);
  }
  std::vector<TableRow> rows;
  std::size_t number = 0;
  for (const std::string_view line : split(trim(records), '\n')) {
    const Json record = parse_json(line, origin);
    number += 1 + empty_lines_at(marked, record[0].get<std::size_t>());
    rows.push_back({number, record[1].get<std::vector<std::string>>()});
  }
  if (rows.back().cells.front() != kEndMark)
    throw InputError("{}: row {}: a quote is never closed", origin, number);
  rows.pop_back();
  std::erase_if(rows, [](const TableRow& row) {
    return std::ranges::all_of(row.cells, [](const std::string& cell) { return trim(cell).empty(); });
  });
  return rows;
}

}  // namespace assay
