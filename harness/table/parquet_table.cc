#include "harness/table/parquet_table.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/base/trial.h"
#include "harness/text/bridge/table.h"

namespace assay {
namespace {

constexpr int kParquetTrialSeconds = 60;
// The reader holds a copy of the file, a page of each column and one row.
constexpr std::size_t kParquetTrialBytes = 512 * kMebibyte;
constexpr std::size_t kTrialBytesForEachByte = 16;

[[noreturn]] void refuse_parquet(std::string_view origin, std::string_view error) {
  const std::string_view remedy = error.find("Disabled feature") != kNowhere
                                      ? "save it with Snappy, gzip, Zstandard or LZ4"
                                  : error.find("not implemented") != kNowhere || error.find("NYI") != kNowhere
                                      ? "save it without the columns of that type"
                                      : "fetch or save it again";
  throw InputError("{}: cannot be read as Parquet ({}); {}", origin,
                   abbreviate(replace_all(error, "Parquet error: ", ""), 200), remedy);
}

Json read_footer(std::string_view bytes, const std::string& origin) {
  std::string text;
  std::string error;
  if (!assay_parquet_describe(bridge::bytes(bytes), bridge::into(text), bridge::into(error)))
    refuse_parquet(origin, error);
  Json footer = parse_json(text, origin);
  if (footer["columns"].empty()) refuse_parquet(origin, "it has no column");
  if (footer["rows"] < 0) refuse_parquet(origin, "its count of rows is damaged");
  check_table_size(footer["rows"].get<std::size_t>(), footer["columns"].size(), origin);
  if (footer["values"].get<double>() > kMaxTableCells ||
      footer["bytes"].get<double>() > kMaxUnpackedTableBytes) {
    throw InputError("{}: it unpacks to more than {} values or {}, the limit; keep only what is needed",
                     origin, kMaxTableCells, size_text(kMaxUnpackedTableBytes));
  }
  return footer;
}

// A footer can lie, and a few bytes can stand for any number of copies of a long text.
void try_reading(std::string_view bytes, const std::string& origin) {
  const auto read = [&] {
    const auto rows = read_footer(bytes, origin)["rows"].get<std::size_t>();
    std::size_t size = 0;
    auto count = [&](const AssayCell& cell) {
      size += cell.text.size;
      if (size > kMaxUnpackedTableBytes) std::_Exit(1);
      return cell.row < rows;
    };
    std::string error;
    bridge::with_cells(count, [&](AssayCellSink sink) {
      return assay_parquet_read(bridge::bytes(bytes), sink, bridge::into(error));
    });
  };
  if (survives_trial(read, kParquetTrialSeconds,
                     kParquetTrialBytes + (kTrialBytesForEachByte * bytes.size())))
    return;
  throw InputError(
      "{}: the Parquet file is damaged, or unpacks to more than {}, the limit, or than there is memory for",
      origin, size_text(kMaxUnpackedTableBytes));
}

// A list of classes has its names one level down, in one of two spellings.
const Json& class_names_of(const Json& feature) {
  if (feature.is_array() && !feature.empty()) return json_member(feature.front(), "names");
  return json_member(feature.contains("feature") ? feature["feature"] : feature, "names");
}

void take_class_names(const Json& metadata, SourceTable& table) {
  const Json notes = try_parse_json(plain_text(json_member(metadata, "huggingface"))).value_or(Json());
  const Json& features = json_member(json_member(notes, "info"), "features");
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    const Json& names = class_names_of(json_member(features, table.header.cells[column]));
    if (names.is_array() && !names.empty() && std::ranges::all_of(names, &Json::is_string))
      table.class_names[column] = names.get<std::vector<std::string>>();
  }
}

}  // namespace

SourceTable read_parquet(std::string_view bytes, const std::string& origin) {
  try_reading(bytes, origin);
  const Json footer = read_footer(bytes, origin);
  const auto rows = footer["rows"].get<std::size_t>();
  SourceTable table{.origin = origin, .form = TableForm::kParquet};
  table.header.cells = footer["columns"].get<std::vector<std::string>>();
  auto add = [&](const AssayCell& cell) {
    if (cell.column == 0)
      table.rows.emplace_back(TableRow{cell.row + 1}).cells.resize(table.header.cells.size());
    TableRow& row = table.rows.back();
    if (cell.kind == AssayCellKind::kError) row.errors.push_back(cell.column);
    (row.*(cell.kind == AssayCellKind::kJson ? &TableRow::set_json : &TableRow::set_text))(
        cell.column, bridge::view(cell.text));
    return cell.row < rows;
  };
  std::string error;
  if (!bridge::with_cells(add, [&](AssayCellSink sink) {
        return assay_parquet_read(bridge::bytes(bytes), sink, bridge::into(error));
      }))
    refuse_parquet(origin, error);
  if (table.rows.size() != rows) refuse_parquet(origin, "its rows are not as many as it says");
  take_class_names(footer["metadata"], table);
  return table;
}

}  // namespace assay
