#include "harness/table/labelled_rows.h"

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/table/cut_texts.h"
#include "harness/table/label_reader.h"
#include "harness/text/schema.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

using ColumnIndexes = std::vector<std::size_t>;

ColumnIndexes find_text_columns(const SourceTable& table, const RowLayout& layout) {
  ColumnIndexes columns;
  for (const std::string& name : layout.text_columns) columns.push_back(table.column_named(name));
  for (const std::string_view heading : kTextHeadings) {
    if (columns.empty() && table.find_column(heading)) columns.push_back(table.require_column(heading));
  }
  if (columns.empty()) columns.push_back(table.require_column(kTextHeadings.front()));
  return columns;
}

std::unique_ptr<LabelReader> choose_reader(const SourceTable& table, const RowLayout& layout,
                                           const Json& schema) {
  if (layout.answer_column) return answer_reader(table, table.column_named(*layout.answer_column), schema);
  if (!layout.columns.empty()) return column_reader(table, layout, schema);
  if (const auto column = find_answer_column(table, schema)) return answer_reader(table, column, schema);
  if (table.is_typed() && closed_fields(schema).empty()) return answer_reader(table, std::nullopt, schema);
  return column_reader(table, layout, schema);
}

void erase_rows_without_text(SourceTable& table, const ColumnIndexes& texts, const ColumnIndexes& labels) {
  std::erase_if(table.rows, [&](const TableRow& row) {
    const auto is_empty = [&](std::size_t column) { return is_blank(row.cell(column)); };
    if (!std::ranges::all_of(texts, is_empty)) return false;
    if (std::ranges::all_of(labels, is_empty)) return true;
    throw InputError("{}: the row has a label but no text; fill it in, or delete the row",
                     table.place(row, texts.front()));
  });
}

void check_distinct_ids(const SourceTable& table, const std::vector<LabelledRow>& rows, std::size_t column) {
  std::unordered_map<std::string_view, std::size_t> number_by_id;
  number_by_id.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (const auto [first, is_new] = number_by_id.emplace(rows[i].id, rows[i].number); !is_new) {
      throw InputError(R"({}: duplicate id "{}", first used in {} {}; give each its own, or {})",
                       table.place(table.rows[i], column), abbreviate(rows[i].id, 60), table.row_word(),
                       first->second, R"(number the cases with --no-id or "table": {"id": false})");
    }
  }
}

}  // namespace

int find_label(const Field& field, const Json& value) {
  const auto found =
      std::ranges::find_if(field.values, [&](const Json& each) { return same_value(each, value); });
  return found == field.values.end() ? kNoLabel : static_cast<int>(found - field.values.begin());
}

std::string row_text(const SourceTable& table, const TableRow& row, const ColumnIndexes& columns) {
  std::string text;
  for (const std::size_t column : columns) {
    if (is_blank(row.cell(column))) continue;
    if (!text.empty()) text += "\n\n";
    text += replace_all(trim(table.value(row, column)), "\r\n", "\n");
  }
  return text;
}

Json LabelledRows::expected(const LabelledRow& row) const {
  if (!row.answer.is_null()) return row.answer;
  Json object = Json::object();
  // The names are distinct, so no key needs a search.
  auto& members = object.get_ref<Json::object_t&>();
  members.reserve(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (row.labels[i] != kNoLabel) members.emplace_back(fields[i].name, fields[i].values[row.labels[i]]);
  }
  return object;
}

std::vector<std::string> label_headings(const RowLayout& layout, const Json& schema) {
  if (layout.answer_column) return {*layout.answer_column};
  std::vector<std::string> headings = SchemaShape(schema).property_names();
  for (const ColumnReading& reading : layout.columns) {
    std::erase_if(headings,
                  [&](const std::string& name) { return std::ranges::count(reading.fields, name) > 0; });
  }
  for (const ColumnReading& reading : layout.columns) headings.push_back(reading.column);
  return headings;
}

LabelledRows read_labelled_rows(SourceTable& table, const RowLayout& layout, const Json& schema) {
  validate_schema(schema);
  const ColumnIndexes texts = find_text_columns(table, layout);
  const std::unique_ptr<LabelReader> reader = choose_reader(table, layout, schema);
  // Where the next column is held to its labels, the rest of a text is refused as one.
  if (!reader->is_strict_about(std::ranges::max(texts) + 1)) refuse_cut_texts(table, std::ranges::max(texts));
  erase_rows_without_text(table, texts, reader->columns());

  const std::optional<std::size_t> id_column = find_id_column(table, layout);
  LabelledRows result{.system_prompt = table.system_prompt};
  result.rows.reserve(table.rows.size());
  for (const TableRow& row : table.rows) {
    const std::string_view id = id_column ? trim(table.value(row, *id_column)) : "";
    LabelledRow labelled{.number = row.number,
                         .id = id.empty() ? std::to_string(result.rows.size() + 1) : std::string(id),
                         .text = row_text(table, row, texts)};
    reader->read(row, labelled);
    result.rows.push_back(std::move(labelled));
  }
  if (id_column) check_distinct_ids(table, result.rows, *id_column);
  reader->finish(result);
  return result;
}

std::optional<std::size_t> find_id_column(const SourceTable& table, const RowLayout& layout) {
  if (!layout.has_ids) return std::nullopt;
  if (layout.id_column) return table.column_named(*layout.id_column);
  ColumnIndexes found;
  for (std::size_t column = 0; column < table.header.cells.size(); ++column) {
    if (as_heading(table.header.cells[column]) == "id") found.push_back(column);
  }
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(found.front());
  throw InputError(
      R"({}: there are two columns of ids, "{}" and "{}"; choose with --id {} or --id {}, or give --no-id. )"
      R"(In a suite, that is "table": {{"id": ...}})",
      table.origin, table.header.cell(found[0]), table.header.cell(found[1]), table.name_for(found[0]),
      table.name_for(found[1]));
}

}  // namespace assay
