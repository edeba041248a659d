#include "harness/suite/table_options.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/object_reader.h"
#include "harness/table/cells.h"

namespace assay {
namespace {

constexpr std::string_view kAColumn = "a column's heading, or its number from 1";

bool names_a_column(const Json& value) { return value.is_string() || value.is_number_unsigned(); }

std::vector<std::string> read_text_columns(ObjectReader& reader) {
  const Json* given = reader.find("text");
  if (given == nullptr) return {};
  const Json list = given->is_array() ? *given : Json::array({*given});
  if (list.empty() || !std::ranges::all_of(list, names_a_column))
    reader.fail("text", fmt::format("{}, or a list of them", kAColumn));
  std::vector<std::string> columns(list.size());
  std::ranges::transform(list, columns.begin(), plain_text);
  return columns;
}

ColumnReading read_column(const std::string& column, const Json& json, const std::string& where) {
  ObjectReader reader(json, fmt::format("{}: columns: \"{}\"", where, column));
  ColumnReading reading{.column = column};
  const std::optional<std::string> field = reader.string("field");
  const std::optional<std::vector<std::string>> labels = reader.strings("labels");
  if (field && labels)
    throw InputError(R"({}: a column is one "field" or a list of "labels")", reader.where());
  reading.holds_lists = labels.has_value();
  reading.fields = labels.value_or(std::vector{field.value_or(column)});
  if (const std::optional<std::string> separator = reader.string("separator")) {
    if (separator->size() != 1 || !labels) reader.fail("separator", R"(one character, beside "labels")");
    reading.separator = separator->front();
  }
  if (const Json* names = reader.object("names")) {
    for (const auto& [cell, name] : names->get_ref<const Json::object_t&>()) {
      if (!name.is_string() && !name.is_null()) reader.fail("names", "an object of strings");
      reading.names[folded(plain_label(cell))] = name.get<std::optional<std::string>>();
    }
  }
  reader.reject_unknown_keys();
  return reading;
}

RowLayout read_layout(ObjectReader& reader) {
  RowLayout layout{.text_columns = read_text_columns(reader)};
  if (const Json* id = reader.find("id")) {
    layout.has_ids = *id != false;
    if (layout.has_ids && !names_a_column(*id)) reader.fail("id", fmt::format("{}, or false", kAColumn));
    if (layout.has_ids) layout.id_column = plain_text(*id);
  }
  if (const Json* answer = reader.find("answer")) {
    if (!names_a_column(*answer)) reader.fail("answer", kAColumn);
    layout.answer_column = plain_text(*answer);
  }
  const Json* columns = reader.object("columns");
  if (columns == nullptr) return layout;
  if (layout.answer_column)
    throw InputError(R"({}: with an "answer" there are no "columns")", reader.where());
  std::set<std::string> fields;
  for (const auto& [column, json] : columns->get_ref<const Json::object_t&>()) {
    for (const std::string& field :
         layout.columns.emplace_back(read_column(column, json, reader.where())).fields) {
      if (!fields.insert(field).second)
        throw InputError(R"({}: columns: the field "{}" is named twice)", reader.where(), field);
    }
  }
  return layout;
}

Json column_to_json(const ColumnReading& reading) {
  Json json = Json::object();
  if (reading.holds_lists) json["labels"] = reading.fields;
  if (!reading.holds_lists) json["field"] = reading.fields.front();
  if (reading.separator) json["separator"] = std::string(1, *reading.separator);
  std::vector<std::pair<std::string, std::optional<std::string>>> names(reading.names.begin(),
                                                                        reading.names.end());
  std::ranges::stable_sort(names, {}, [](const auto& entry) { return as_integer(entry.first); });
  for (const auto& [cell, name] : names) json["names"][cell] = name;
  return json;
}

}  // namespace

TableOptions read_table_options(const Json& json, const std::string& where, const Suite& suite) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  ObjectReader reader(json, where);
  TableOptions options{.sheet = reader.string("sheet"),
                       .split = reader.string("split"),
                       .encoding = reader.string("encoding"),
                       .has_header = reader.boolean("header").value_or(true)};
  options.layout = read_layout(reader);
  const std::optional<bool> leaves_out = reader.boolean("leave_out_examples");
  if (leaves_out.value_or(true)) options.left_out = *suite.examples;
  // Only init spells out that default. Its suites that name no encoding need this one.
  if (leaves_out == true && !options.encoding) options.encoding = "windows-1252";
  if (const auto sample = reader.integer("sample", 1, kMost))
    options.sample = static_cast<std::size_t>(*sample);
  options.seed = static_cast<std::uint64_t>(reader.integer("seed", 0, kMost).value_or(suite.seed));
  reader.reject_unknown_keys();
  return options;
}

Json reading_to_json(const TableOptions& options) {
  const RowLayout& layout = options.layout;
  Json json = Json::object();
  if (!layout.text_columns.empty()) {
    json["text"] =
        layout.text_columns.size() == 1 ? Json(layout.text_columns.front()) : Json(layout.text_columns);
  }
  if (options.sheet) json["sheet"] = *options.sheet;
  if (options.split) json["split"] = *options.split;
  if (options.encoding) json["encoding"] = *options.encoding;
  if (!options.has_header) json["header"] = false;
  if (layout.id_column) json["id"] = *layout.id_column;
  if (!layout.has_ids) json["id"] = false;
  if (layout.answer_column) json["answer"] = *layout.answer_column;
  for (const ColumnReading& reading : layout.columns)
    json["columns"][reading.column] = column_to_json(reading);
  return json;
}

Json table_options_to_json(const TableOptions& options) {
  Json json = reading_to_json(options);
  json["leave_out_examples"] = true;
  if (options.sample) json.update({{"sample", *options.sample}, {"seed", options.seed}});
  return json;
}

}  // namespace assay
