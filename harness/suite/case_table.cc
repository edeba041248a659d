#include "harness/suite/case_table.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/text/delimited.h"
#include "harness/text/fields.h"
#include "harness/text/schema.h"

namespace assay {
namespace {

struct LabelColumn {
  Field field;  // without values if the schema does not list them
  bool is_text = false;
  std::size_t index = 0;
};

std::string folded(std::string_view text) { return to_lower(trim(text)); }

std::string column_letters(std::size_t index) {
  return (index < 26 ? "" : column_letters((index / 26) - 1)) + static_cast<char>('A' + (index % 26));
}

std::optional<std::size_t> find_column(const TableRow& header, std::string_view name,
                                       const std::string& file) {
  const auto matches = [&](const std::string& cell) { return folded(cell) == folded(name); };
  const auto found = std::ranges::find_if(header.cells, matches);
  if (found == header.cells.end()) return std::nullopt;
  if (std::ranges::count_if(header.cells, matches) > 1) {
    throw InputError("{}: row {}: there are two columns \"{}\"", file, header.number, name);
  }
  return found - header.cells.begin();
}

std::vector<LabelColumn> label_columns(const Json& schema) {
  validate_schema(schema);
  std::vector<LabelColumn> columns;
  try {
    for (Field& field : scorable_fields(schema)) columns.push_back({std::move(field)});
  } catch (const InputError&) {
    if (!schema.contains("properties")) return columns;
    for (const auto& [name, property] : schema["properties"].items()) {
      columns.push_back({{name}, property.is_object() && property.value("type", Json()) == "string"});
    }
  }
  return columns;
}

// What a cell could mean, the likeliest first.
std::vector<Json> readings(const std::string& cell) {
  std::vector<Json> values = {cell, trim(cell)};
  const std::string word = folded(cell);
  if (std::optional<Json> parsed = try_parse_json(word); parsed && !parsed->is_string())
    values.push_back(*parsed);
  if (word == "yes" || word == "1") values.emplace_back(true);
  if (word == "no" || word == "0") values.emplace_back(false);
  return values;
}

std::optional<Json> read_label(const std::string& cell, const LabelColumn& column) {
  if (column.is_text) return std::make_optional<Json>(trim(cell));
  if (column.field.values.empty())
    return std::make_optional(try_parse_json(cell).value_or(readings(cell).back()));
  for (const Json& reading : readings(cell)) {
    for (const Json& value : column.field.values) {
      if (same_value(value, reading)) return std::make_optional<Json>(value);
    }
  }
  return std::nullopt;
}

std::vector<std::string> spellings(const Field& field) {
  std::vector<std::string> words;
  words.reserve(field.values.size());
  for (const Json& value : field.values)
    words.push_back(value.is_string() ? value.get<std::string>() : dump_compact(value));
  return words;
}

Json read_labels(const TableRow& row, const std::vector<LabelColumn>& columns, const std::string& where) {
  Json expected = Json::object();
  for (const LabelColumn& column : columns) {
    const std::string& cell = row.cells[column.index];
    if (trim(cell).empty()) continue;
    const std::optional<Json> label = read_label(cell, column);
    if (!label) {
      throw InputError(R"({}, column {}: "{}" is not a value of "{}"{})", where, column_letters(column.index),
                       abbreviate(cell, 60), column.field.name,
                       suggestion_or_list(cell, spellings(column.field)));
    }
    expected[column.field.name] = *label;
  }
  return expected;
}

}  // namespace

bool is_table(const fs::path& file) {
  const std::string extension = to_lower(file.extension().string());
  return extension == ".csv" || extension == ".tsv";
}

void add_table(const fs::path& file, const Json& schema, CaseReader& cases) {
  std::vector<TableRow> rows = read_delimited(read_text_file(file), file.string());
  if (rows.empty()) return;
  const TableRow& header = rows.front();
  const auto require_column = [&](std::string_view name) {
    if (const std::optional<std::size_t> index = find_column(header, name, file)) return *index;
    throw InputError("{}: row {}: there is no column \"{}\"{}", file.string(), header.number, name,
                     suggestion_or_list(name, header.cells));
  };
  const bool named_text = find_column(header, "text", file) && !find_column(header, "context", file);
  const std::size_t context = require_column(named_text ? "text" : "context");
  const std::optional<std::size_t> id = find_column(header, "id", file);
  std::vector<LabelColumn> labels = label_columns(schema);
  for (LabelColumn& column : labels) column.index = require_column(column.field.name);

  for (TableRow& row : std::span(rows).subspan(1)) {
    const std::string where = fmt::format("{}: row {}", file.string(), row.number);
    for (std::size_t i = header.cells.size(); i < row.cells.size(); ++i) {
      if (trim(row.cells[i]).empty()) continue;
      throw InputError("{}, column {}: the cell has no heading; quote a text that holds the separator", where,
                       column_letters(i));
    }
    row.cells.resize(header.cells.size());
    Json item = {{"context", replace_all(trim(row.cells[context]), "\r\n", "\n")},
                 {"expected", read_labels(row, labels, where)}};
    if (id && !trim(row.cells[*id]).empty()) item["id"] = trim(row.cells[*id]);
    cases.add(item, where);
  }
}

}  // namespace assay
