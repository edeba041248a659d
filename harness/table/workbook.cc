#include "harness/table/workbook.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/limits.h"
#include "harness/text/bridge/table.h"

namespace assay {
namespace {

constexpr std::string_view kZipMark = "PK\x03\x04";
constexpr std::string_view kOldOfficeMark = "\xD0\xCF\x11\xE0";

[[noreturn]] void refuse_workbook(std::string_view origin, std::string_view error) {
  throw InputError("{}: cannot be read as an .xlsx workbook ({}); save it again as .xlsx or CSV", origin,
                   error);
}

// The reader holds a workbook's shared texts whole, and would unpack any amount of them.
void check_unpacked_size(std::string_view bytes, std::string_view origin) {
  std::uint64_t size = 0;
  std::string error;
  if (!assay_workbook_size(bridge::bytes(bytes), kMaxUnpackedTableBytes + 1, &size, bridge::into(error))) {
    refuse_workbook(origin, error);
  }
  if (size <= kMaxUnpackedTableBytes) return;
  throw InputError("{}: the workbook unpacks to more than {}, the limit; save the table alone, as CSV",
                   origin, size_text(kMaxUnpackedTableBytes));
}

// Rows by their number from 0. A small file can name cells that lie far apart, one long text in many cells,
// or the same merged cells many times, so every cell that is made or written counts towards the limits.
class Grid {
 public:
  void set(std::size_t row, std::size_t column, std::string_view text, bool is_error) {
    TableRow& line = rows_.try_emplace(rows_.end(), row, TableRow{row + 1})->second;
    const std::size_t width = std::max(line.cells.size(), column + 1);
    cells_ += std::max<std::size_t>(width - line.cells.size(), 1);
    text_bytes_ += text.size();
    if (is_too_large()) return;
    line.cells.resize(width);
    line.cells[column] = text;
    if (is_error) line.errors.push_back(column);
  }

  void copy_down(std::size_t first, std::size_t last, std::size_t column) {
    auto row = rows_.find(first);
    if (row == rows_.end()) return;
    const TableRow& top = row->second;
    for (++row; row != rows_.end() && row->first <= last && !is_too_large(); ++row) {
      set(row->first, column, top.cell(column), std::ranges::count(top.errors, column) > 0);
    }
  }

  bool is_too_large() const { return cells_ > kMaxTableCells || text_bytes_ > kMaxUnpackedTableBytes; }

  std::vector<TableRow> take() {
    std::vector<TableRow> rows;
    rows.reserve(rows_.size());
    for (auto& entry : rows_) rows.push_back(std::move(entry.second));
    return rows;
  }

 private:
  std::map<std::size_t, TableRow> rows_;
  std::size_t cells_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace

bool is_workbook(std::string_view bytes) {
  return bytes.starts_with(kZipMark) || bytes.starts_with(kOldOfficeMark);
}

std::vector<Worksheet> list_worksheets(std::string_view bytes, std::string_view origin) {
  if (bytes.starts_with(kOldOfficeMark)) refuse_workbook(origin, "it is an .xls file, or has a password");
  check_unpacked_size(bytes, origin);
  std::string list;
  std::string error;
  if (!assay_workbook_sheets(bridge::bytes(bytes), bridge::into(list), bridge::into(error)))
    refuse_workbook(origin, error);
  std::vector<Worksheet> sheets;
  for (const Json& sheet : parse_json(list, origin)) {
    sheets.push_back({sheet[0].get<std::string>(), sheet[1].get<bool>()});
  }
  if (sheets.empty()) refuse_workbook(origin, "it has no worksheet");
  return sheets;
}

std::vector<TableRow> read_worksheet(std::string_view bytes, std::string_view sheet,
                                     std::string_view origin) {
  Grid grid;
  auto add = [&](const AssayCell& cell) {
    grid.set(cell.row, cell.column, bridge::view(cell.text), cell.kind == AssayCellKind::kError);
    return !grid.is_too_large();
  };
  std::string merges;
  std::string error;
  if (!bridge::with_cells(add, [&](AssayCellSink sink) {
        return assay_workbook_read(bridge::bytes(bytes), bridge::bytes(sheet), sink, bridge::into(merges),
                                   bridge::into(error));
      })) {
    refuse_workbook(origin, error);
  }
  for (const Json& merge : parse_json(merges, origin)) {
    grid.copy_down(merge[0].get<std::size_t>(), merge[1].get<std::size_t>(), merge[2].get<std::size_t>());
  }
  if (grid.is_too_large()) {
    throw InputError(
        R"({}: the sheet "{}" spans over {} cells or {} of text; copy the table to a new workbook)", origin,
        sheet, kMaxTableCells, size_text(kMaxUnpackedTableBytes));
  }
  std::vector<TableRow> rows = grid.take();
  erase_blank_rows(rows);
  return rows;
}

}  // namespace assay
