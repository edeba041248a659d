#include <algorithm>
#include <limits>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/table/label_lists.h"
#include "harness/table/label_reader.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

constexpr std::size_t kNoColumn = std::numeric_limits<std::size_t>::max();

struct LabelColumn {
  std::size_t index = 0;
  ColumnReading reading;
  std::vector<std::size_t> fields;  // those of the reading's that the schema has
  bool is_text = false;
  std::unordered_map<std::string_view, std::vector<int>> labels_by_cell;  // one for each of `fields`
};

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

// Nothing for a cell that stands for no label.
std::optional<std::string> named(std::string_view cell, const ClassNames& names) {
  const auto found = names.empty() ? names.end() : names.find(folded(plain_label(cell)));
  return found == names.end() ? std::string(cell) : found->second;
}

// For a schema that has the names of classes that the file numbers.
void take_class_names(const SourceTable& table, const Field& field, LabelColumn& column) {
  const auto own = table.class_names.find(column.index);
  if (own == table.class_names.end() || !column.reading.names.empty() ||
      std::ranges::none_of(field.values, &Json::is_string))
    return;
  for (std::size_t i = 0; i < own->second.size(); ++i)
    column.reading.names[std::to_string(i)] = own->second[i];
  column.reading.names[std::string(kUnlabelledClass)] = std::nullopt;
}

class ColumnReader final : public LabelReader {
 public:
  ColumnReader(const SourceTable& table, const RowLayout& layout, const Json& schema)
      : table_(&table), fields_(member_fields(schema)), omitted_(Json::object()) {
    SchemaShape(schema).fill_omitted(omitted_);
    for (const Field& field : fields_) is_open_.push_back(field.values.empty() ? 1 : 0);
    std::unordered_map<std::string_view, std::size_t> column_of_field;
    for (const ColumnReading& reading : layout.columns) {
      for (const std::string& name : reading.fields) column_of_field[name] = columns_.size();
      columns_.push_back({table.column_named(reading.column), reading});
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const std::string& name = fields_[field].name;
      const auto [entry, is_new] = column_of_field.try_emplace(name, columns_.size());
      const bool has_default = default_label(field) != kNoLabel;  // before any row gives a value
      if (is_new) {
        const bool is_absent = has_default && may_lack_column(table, name, schema);
        columns_.push_back({is_absent ? kNoColumn : table.require_column(name)});
      }
      LabelColumn& column = columns_[entry->second];
      column.fields.push_back(field);
      column.is_text = json_member(json_member(json_member(schema, "properties"), name), "type") == "string";
      take_class_names(table, fields_[field], column);
    }
    std::erase_if(columns_, [](const LabelColumn& column) { return column.fields.empty(); });
  }

  std::vector<std::size_t> columns() const override {
    std::vector<std::size_t> all(columns_.size());
    std::ranges::transform(columns_, all.begin(), &LabelColumn::index);
    return all;
  }

  bool is_strict_about(std::size_t column) const override {
    const auto found = std::ranges::find(columns_, column, &LabelColumn::index);
    return found != columns_.end() && !is_open(found->fields.front());
  }

  void read(const TableRow& row, LabelledRow& labelled) override {
    labelled.labels.resize(fields_.size());
    for (LabelColumn& column : columns_) {
      const bool is_null = row.is_null(column.index) && offers_null(column);
      const std::string_view cell = is_null ? "null" : table_->value(row, column.index);
      const auto [entry, is_new] = column.labels_by_cell.try_emplace(cell);
      if (is_new) {
        entry->second = column.reading.holds_lists ? match_list(cell, row, column)
                                                   : std::vector{match_label(cell, row, column)};
      }
      for (std::size_t i = 0; i < column.fields.size(); ++i)
        labelled.labels[column.fields[i]] = entry->second[i];
    }
    labelled.is_whole = std::ranges::count(labelled.labels, kNoLabel) == 0;
  }

  void finish(LabelledRows& rows) override {
    for (const LabelColumn& column : columns_) {
      if (!is_open(column.fields.front()) && !column.reading.holds_lists)
        rows.strata.push_back(column.fields.front());
    }
    std::ranges::sort(rows.strata);
    rows.fields = std::move(fields_);
  }

 private:
  bool is_open(std::size_t field) const { return is_open_[field] != 0; }

  // That of a record without the key, if the property is optional and offers what it then is.
  int default_label(std::size_t field) {
    const Json* value = find_member(omitted_, fields_[field].name);
    std::vector<Json>& values = fields_[field].values;
    if (value == nullptr) return kNoLabel;
    if (is_open(field) && values.empty() && !value->is_null()) values.push_back(*value);
    return find_label(fields_[field], *value);
  }

  bool offers_null(const LabelColumn& column) const {
    return !column.reading.holds_lists &&
           std::ranges::any_of(fields_[column.fields.front()].values, &Json::is_null);
  }

  int match_label(std::string_view written, const TableRow& row, const LabelColumn& column) {
    Field& field = fields_[column.fields.front()];
    const std::string cell = named(written, column.reading.names).value_or("");
    if (written.empty() && (table_->is_typed() || column.index == kNoColumn))
      return default_label(column.fields.front());
    if (trim(cell).empty()) return kNoLabel;
    if (is_open(column.fields.front())) {
      if (is_blank(cell)) return kNoLabel;
      field.values.push_back(open_value(cell, column.is_text));
      return static_cast<int>(field.values.size()) - 1;
    }
    const std::vector<int> found = matches(cell, field.values);
    if (found.size() == 1) return found.front();
    if (is_blank(cell)) return kNoLabel;
    if (found.size() > 1) {
      throw InputError(R"({}: "{}" could be {} or {}; spell it as the schema does)",
                       table_->place(row, column.index), abbreviate(cell, 60),
                       dump_compact(field.values[found[0]]), dump_compact(field.values[found[1]]));
    }
    std::vector<std::string> words(field.values.size());
    std::ranges::transform(field.values, words.begin(), plain_text);
    throw InputError(R"({}: "{}" is not a value of "{}"{})", table_->place(row, column.index),
                     abbreviate(cell, 60), field.name, suggestion_or_list(abbreviate(cell, 60), words));
  }

  std::vector<int> match_list(std::string_view cell, const TableRow& row, const LabelColumn& column) const {
    const std::vector<std::string>& known = column.reading.fields;
    std::vector<std::string_view> chosen;
    for (const std::string& written : labels_in(cell, column.reading.separator)) {
      const std::optional<std::string> label = named(written, column.reading.names);
      if (!label) continue;
      auto found = std::ranges::find(known, *label);
      if (found == known.end()) found = std::ranges::find(known, folded(*label), folded);
      if (found == known.end()) {
        throw InputError(R"({}: "{}" is not one of the column's labels{})", table_->place(row, column.index),
                         abbreviate(*label, 60), suggestion_or_list(abbreviate(*label, 60), known));
      }
      chosen.push_back(*found);
    }
    std::vector<int> labels;
    labels.reserve(column.fields.size());
    for (const std::size_t field : column.fields)
      labels.push_back(index_of(std::ranges::count(chosen, fields_[field].name) > 0, fields_[field]));
    return labels;
  }

  int index_of(bool truth, const Field& field) const {
    const auto found = std::ranges::find(field.values, Json(truth));
    if (found != field.values.end()) return static_cast<int>(found - field.values.begin());
    throw InputError(R"({}: "{}" is a label in a list, so the schema must make it a boolean)", table_->origin,
                     field.name);
  }

  const SourceTable* table_;
  std::vector<Field> fields_;
  std::vector<char> is_open_;  // by field: the schema does not list its values
  Json omitted_;
  std::vector<LabelColumn> columns_;
};

}  // namespace

std::unique_ptr<LabelReader> column_reader(const SourceTable& table, const RowLayout& layout,
                                           const Json& schema) {
  return std::make_unique<ColumnReader>(table, layout, schema);
}

}  // namespace assay
