#include <algorithm>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/table/label_reader.h"
#include "harness/table/nested_cells.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

class AnswerReader final : public LabelReader {
 public:
  AnswerReader(const SourceTable& table, std::optional<std::size_t> column, const Json& schema)
      : table_(&table), column_(column), shape_(schema), fields_(closed_fields(schema)) {
    if (column) return;
    const std::vector<std::string> names = shape_.property_names();
    Json optional = Json::object();
    shape_.fill_omitted(optional);
    for (const std::string& name : names) {
      // A file need not have a key that all its records omit.
      if (!optional.contains(name) || !may_lack_column(table, name, schema))
        members_.emplace_back(name, table.require_column(name));
    }
    if (members_.empty() && !names.empty()) table.require_column(names.front());
  }

  std::vector<std::size_t> columns() const override {
    if (column_) return {*column_};
    std::vector<std::size_t> all(members_.size());
    std::ranges::transform(members_, all.begin(), [](const auto& member) { return member.second; });
    return all;
  }

  bool is_strict_about(std::size_t column) const override { return column == column_; }

  void read(const TableRow& row, LabelledRow& labelled) override {
    labelled.answer = column_ ? require_object(*table_, row, *column_).value_or(Json()) : own_members(row);
    if (labelled.answer.size() > kMaxFields) {
      throw InputError("{}: it expects {} fields, and the limit is {}", table_->place(row.number),
                       labelled.answer.size(), kMaxFields);
    }
    shape_.omit_stray_nulls(labelled.answer);
    labelled.is_whole = labelled.answer.is_object();
    Json filled = fields_.empty() ? Json() : labelled.answer;
    shape_.fill_omitted(filled);
    for (const Field& field : fields_) {
      const Json* value = find_member(filled, field.name);
      labelled.labels.push_back(value == nullptr ? kNoLabel : find_label(field, *value));
      labelled.is_whole = labelled.is_whole && labelled.labels.back() != kNoLabel;
    }
  }

  void finish(LabelledRows& rows) override {
    for (std::size_t i = 0; i < fields_.size(); ++i) rows.strata.push_back(i);
    rows.fields = std::move(fields_);
  }

 private:
  Json own_members(const TableRow& row) const {
    Json answer = Json::object();
    for (const auto& [name, column] : members_) {
      const std::string_view cell = table_->value(row, column);
      if (row.is_quoted(column)) {
        answer[name] = cell;
      } else if (row.is_null(column) || !cell.empty()) {
        answer[name] = cell.empty() ? Json() : parse_json(cell, table_->place(row, column));
      }
    }
    return answer;
  }

  const SourceTable* table_;
  std::optional<std::size_t> column_;
  SchemaShape shape_;
  std::vector<Field> fields_;
  std::vector<std::pair<std::string, std::size_t>> members_;
};

}  // namespace

std::unique_ptr<LabelReader> answer_reader(const SourceTable& table, std::optional<std::size_t> column,
                                           const Json& schema) {
  return std::make_unique<AnswerReader>(table, column, schema);
}

bool may_lack_column(const SourceTable& table, const std::string& name, const Json& schema) {
  std::vector<std::string> others = table.header.cells;
  std::erase_if(others, [&](const std::string& heading) {
    return std::ranges::count(kTextHeadings, heading) > 0 || heading == "id" ||
           json_member(schema, "properties").contains(heading);
  });
  return !table.find_column(name) && suggestion(name, others).empty();
}

std::optional<std::size_t> find_answer_column(const SourceTable& table, const Json& schema) {
  const std::vector<std::string> names = SchemaShape(schema).property_names();
  const auto is_heading = [&](const std::string& name) { return table.find_column(name).has_value(); };
  if (!names.empty() && std::ranges::all_of(names, is_heading)) return std::nullopt;
  const auto own = std::ranges::count_if(names, is_heading);
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    const std::optional<Json> object = first_object_in(table, column);
    if (!object || std::ranges::count(names, table.header.cells[column]) > 0) continue;
    const auto shared =
        std::ranges::count_if(names, [&](const std::string& name) { return object->contains(name); });
    if (shared > own || (own == 0 && (names.empty() || object->empty()))) found.push_back(column);
  }
  if (found.size() > 1) {
    throw InputError(
        R"({}: the answers could be in "{}" or in "{}"; name one with --fields, or "table": {{"answer": ...}})",
        table.origin, table.header.cell(found[0]), table.header.cell(found[1]));
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace assay
