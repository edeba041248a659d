#include "harness/table/labelled_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/text/schema.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 11> kTrueWords = {
    "true", "yes", "y", "1", "1.0", "wahr", "vrai", "vero", "waar", "verdadero", "verdadeiro"};
constexpr std::array<std::string_view, 9> kFalseWords = {"false",  "no",   "n",     "0",     "0.0",
                                                         "falsch", "faux", "falso", "onwaar"};

struct LabelColumn {
  Field field;
  bool is_open = false;  // the schema does not list its values
  bool is_text = false;
  std::size_t index = 0;
  std::unordered_map<std::string_view, int> label_by_cell;
};

std::vector<LabelColumn> label_columns(const Json& schema) {
  validate_schema(schema);
  std::vector<LabelColumn> columns;
  try {
    for (Field& field : flat_fields(schema)) columns.push_back({std::move(field)});
  } catch (const InputError&) {
    if (!schema.contains("properties")) return columns;
    for (const auto& [name, property] : schema["properties"].items()) {
      columns.push_back(
          {Field{name}, true, property.is_object() && property.value("type", Json()) == "string"});
    }
  }
  return columns;
}

Json open_value(std::string_view cell, bool is_text) {
  if (is_text) return trim(cell);
  const std::string word = to_lower(trim(cell));
  if (const std::optional<Json> parsed = try_parse_json(cell)) return *parsed;
  if (word == "yes" || word == "no") return word == "yes";
  if (const std::optional<Json> parsed = try_parse_json(word); parsed && !parsed->is_string()) return *parsed;
  return trim(cell);
}

// What a cell could mean, the likeliest first.
std::vector<Json> readings(std::string_view cell) {
  std::vector<Json> values = {Json(cell), Json(trim(cell))};
  const std::string word = folded(cell);
  if (std::optional<Json> parsed = try_parse_json(word); parsed && !parsed->is_string())
    values.push_back(*parsed);
  if (const std::optional<bool> truth = as_boolean(word)) values.emplace_back(*truth);
  return values;
}

// The values that the cell spells best: one, unless it is bad or ambiguous.
std::vector<int> matches(std::string_view cell, const std::vector<Json>& values) {
  std::vector<int> found;
  const auto collect = [&](const auto& fits) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (fits(values[i])) found.push_back(static_cast<int>(i));
    }
    return !found.empty();
  };
  for (const Json& reading : readings(cell)) {
    if (collect([&](const Json& value) { return same_value(value, reading); })) return found;
  }
  for (const auto loosened : {tidied, folded}) {
    const std::string word = loosened(cell);
    if (collect([&](const Json& value) { return value.is_string() && loosened(plain_text(value)) == word; }))
      break;
  }
  return found;
}

int match_label(const SourceTable& table, const TableRow& row, LabelColumn& column) {
  const std::string_view cell = row.cell(column.index);
  std::vector<Json>& values = column.field.values;
  if (trim(cell).empty()) return kNoLabel;
  if (column.is_open) {
    if (is_blank(cell)) return kNoLabel;
    values.push_back(open_value(cell, column.is_text));
    return static_cast<int>(values.size()) - 1;
  }
  const std::vector<int> found = matches(cell, values);
  if (found.size() == 1) return found.front();
  if (is_blank(cell)) return kNoLabel;
  if (found.size() > 1) {
    throw InputError(R"({}: "{}" could be {} or {}; spell it as the schema does)",
                     table.place(row, column.index), abbreviate(cell, 60), dump_compact(values[found[0]]),
                     dump_compact(values[found[1]]));
  }
  std::vector<std::string> words(values.size());
  std::ranges::transform(values, words.begin(), plain_text);
  throw InputError(R"({}: "{}" is not a value of "{}"{})", table.place(row, column.index),
                   abbreviate(cell, 60), column.field.name, suggestion_or_list(abbreviate(cell, 60), words));
}

int read_label(const SourceTable& table, const TableRow& row, LabelColumn& column) {
  const auto [entry, is_new] = column.label_by_cell.try_emplace(table.value(row, column.index));
  if (is_new) entry->second = match_label(table, row, column);
  return entry->second;
}

void check_distinct_ids(const SourceTable& table, const std::vector<LabelledRow>& rows, std::size_t column) {
  std::unordered_map<std::string_view, std::size_t> number_by_id;
  number_by_id.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (const auto [first, is_new] = number_by_id.emplace(rows[i].id, rows[i].number); !is_new) {
      throw InputError(R"({}: duplicate id "{}", first used in row {}; give each row its own)",
                       table.place(table.rows[i], column), abbreviate(rows[i].id, 60), first->second);
    }
  }
}

}  // namespace

Json LabelledRows::expected(const LabelledRow& row) const {
  Json object = Json::object();
  // The names are distinct, so no key needs a search.
  auto& members = object.get_ref<Json::object_t&>();
  members.reserve(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (row.labels[i] != kNoLabel) members.emplace_back(fields[i].name, fields[i].values[row.labels[i]]);
  }
  return object;
}

std::optional<bool> as_boolean(std::string_view word) {
  if (std::ranges::count(kTrueWords, word) > 0) return true;
  if (std::ranges::count(kFalseWords, word) > 0) return false;
  return std::nullopt;
}

std::optional<std::int64_t> as_integer(std::string_view word) {
  // Without its sign, an exponent is more likely part of a code, such as 2e4.
  if (word.find('e') != word.find("e+")) return std::nullopt;
  const std::optional<Json> parsed = try_parse_json(word);
  if (!parsed || !parsed->is_number()) return std::nullopt;
  const auto number = parsed->get<double>();
  if (std::trunc(number) != number || std::abs(number) > 1e15) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

std::vector<Field> label_fields(const Json& schema) {
  std::vector<Field> fields;
  for (LabelColumn& column : label_columns(schema)) fields.push_back(std::move(column.field));
  return fields;
}

std::vector<std::string> field_names(const Json& schema) {
  std::vector<std::string> names;
  for (const LabelColumn& column : label_columns(schema)) names.push_back(column.field.name);
  return names;
}

LabelledRows read_labelled_rows(const SourceTable& table, std::size_t text_column, const Json& schema) {
  const std::optional<std::size_t> id_column = table.find_column("id");
  std::vector<LabelColumn> columns = label_columns(schema);
  for (LabelColumn& column : columns) column.index = table.require_column(column.field.name);

  LabelledRows result;
  result.rows.reserve(table.rows.size());
  for (const TableRow& row : table.rows) {
    const std::string_view id = id_column ? trim(table.value(row, *id_column)) : "";
    LabelledRow labelled{.number = row.number,
                         .id = id.empty() ? std::to_string(result.rows.size() + 1) : std::string(id),
                         .text = replace_all(trim(table.value(row, text_column)), "\r\n", "\n")};
    labelled.labels.reserve(columns.size());
    for (LabelColumn& column : columns) labelled.labels.push_back(read_label(table, row, column));
    result.rows.push_back(std::move(labelled));
  }
  if (id_column) check_distinct_ids(table, result.rows, *id_column);
  for (LabelColumn& column : columns) result.fields.push_back(std::move(column.field));
  return result;
}

}  // namespace assay
