#include "harness/suite/column_roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/suite/class_names.h"
#include "harness/suite/pool_draft.h"
#include "harness/suite/unassigned_columns.h"
#include "harness/table/label_reader.h"
#include "harness/table/nested_cells.h"
#include "harness/text/schema_shape.h"

namespace assay {
namespace {

using Columns = std::vector<ColumnProfile>;

constexpr auto kAnswerHeadings = std::to_array<std::string_view>(
    {"expected", "completion", "answer", "output", "label", "labels", "target", "ideal", "response"});
constexpr std::array<std::string_view, 8> kFormulaErrors = {"#N/A",  "#DIV/0!", "#NAME?",  "#NULL!",
                                                            "#NUM!", "#REF!",   "#VALUE!", "#SPILL!"};

// Their columns look like labels, and are not the labels.
void refuse_raw_exports(const SourceTable& table) {
  if (!table.is_typed()) return;
  if (table.find_column("annotations") && table.find_column("data")) {
    throw InputError(
        "{}: this is Label Studio's full export, which keeps its labels deep in \"annotations\"; export it "
        "as JSON-MIN or CSV",
        table.origin);
  }
  const std::optional<std::size_t> verdicts = table.find_column("answer");
  const auto is_verdict = [&](const TableRow& row) {
    return row.cell(*verdicts) == "accept" || row.cell(*verdicts) == "reject" ||
           row.cell(*verdicts) == "ignore";
  };
  if (!verdicts || !(table.find_column("label") || table.find_column("accept")) ||
      !std::ranges::all_of(table.rows, is_verdict))
    return;
  throw InputError(
      R"({}: this looks like an export of Prodigy, where "answer" says whether a record's label holds; keep only the accepted records, and name the labels with --fields)",
      table.origin);
}

// Gives the columns of their members, which are the fields unless --fields names some.
std::vector<std::size_t> take_answers_apart(SourceTable& table, DraftOptions& options) {
  std::vector<std::size_t> members;
  const auto take_apart = [&](std::size_t column) {
    if (!holds_structures(table, column) || find_list_form(table, column).has_brackets) return false;
    const std::size_t first = table.header.cells.size();
    add_member_columns(table, column);
    for (std::size_t index = first; index < table.header.cells.size(); ++index) members.push_back(index);
    return true;
  };
  for (std::size_t column = 0;
       options.fields.empty() && members.empty() && column < table.header.cells.size(); ++column) {
    if (std::ranges::count(kAnswerHeadings, as_heading(table.header.cells[column])) > 0) take_apart(column);
  }
  std::erase_if(options.fields,
                [&](const std::string& name) { return take_apart(table.column_named(name)); });
  return members;
}

void take_members(const SourceTable& table, const std::vector<std::size_t>& members,
                  UnassignedColumns& unassigned, SuiteDraft& draft) {
  for (const std::size_t index : members) {
    const ColumnProfile& member = draft.fields.emplace_back(unassigned.take(index));
    if (!member.doubt || member.distinct == 1) continue;
    throw InputError(
        R"({}: the answers are JSON objects, and "{}" is no label: {}. Give the answers' JSON Schema with )"
        "--schema, or name the members to grade with --fields",
        table.origin, member.name, *member.doubt);
  }
}

void infer_fields(const SourceTable& table, UnassignedColumns& unassigned, SuiteDraft& draft) {
  Columns& columns = unassigned.left();
  for (ColumnProfile& column : columns) {
    if (table.class_names.contains(column.index) && !column.values.empty()) column.doubt.reset();
  }
  // A table of a few rows has no room for a label to come twice.
  if (columns.size() == 1 && !columns.front().name.empty() && columns.front().distinct > 1 &&
      !columns.front().is_aside && table.rows.size() <= 12 && !columns.front().is_prose) {
    columns.front().doubt.reset();
  }
  const Columns all = columns;
  for (const ColumnProfile& column : all) {
    const auto names_it = [&](const ColumnProfile& other) {
      return could_name(other, column) && names_beside(table, other, column);
    };
    const auto is_named = [&](const ColumnProfile& other) {
      return could_name(column, other) && names_beside(table, column, other);
    };
    if (std::ranges::any_of(all, is_named)) {
      std::ranges::find(columns, column.index, &ColumnProfile::index)->doubt =
          "it names the classes of another";
    } else if (!column.doubt || std::ranges::any_of(all, names_it)) {
      draft.fields.push_back(unassigned.take(column.index));
    }
  }
  if (!draft.fields.empty()) return;
  if (columns.empty())
    throw InputError("{}: there is no column of labels beside the text; add one", table.origin);
  std::string reasons;
  for (const ColumnProfile& column : columns) {
    reasons += fmt::format("\n  column {}, \"{}\": {}", column.label, abbreviate(column.name, 40),
                           *column.doubt + multi_label_hint(table, column));
  }
  throw InputError("{}: cannot tell which columns hold labels; name them with --fields{}", table.origin,
                   reasons);
}

void check_field(const SourceTable& table, const ColumnProfile& field) {
  if (field.values.empty()) {
    throw InputError(R"({}: "{}" cannot be a field: {})", table.place(table.header, field.index), field.name,
                     *field.doubt);
  }
  // A CSV file keeps only the spelling of an error.
  for (const ValueCount& count : field.values) {
    if (count.value.is_string() && std::ranges::count(kFormulaErrors, count.value.get<std::string>()) > 0) {
      throw InputError("{}: the cell holds the error {}; mend its formula, or empty it",
                       table.place({count.first_row}, field.index), count.value.get<std::string>());
    }
  }
}

void refuse_odd_cells(const SourceTable& table, const Columns& fields, const std::vector<std::string>& kept) {
  std::set<std::size_t> kept_columns;
  for (const std::string& name : kept) kept_columns.insert(table.column_named(name));
  for (const ColumnProfile& field : fields) {
    if (!field.odd || kept_columns.contains(field.index)) continue;
    throw InputError(
        R"({}: "{}" {}; mend it, or empty it to leave it ungraded. If it is a label of its own, give --keep-odd {}{})",
        table.place({field.odd->value.first_row}, field.index),
        abbreviate(plain_text(field.odd->value.value), 60), field.odd->fault,
        shell_word(table.name_for(field.index)), multi_label_hint(table, field));
  }
}

// A column without a heading, or inside another, needs a name that tells the model something.
void name_fields(const SourceTable& table, Columns& fields) {
  for (ColumnProfile& field : fields) {
    const std::string heading = tidied(table.header.cell(field.index));
    const std::size_t dot = heading.rfind('.');
    if (!table.has_header || heading.empty()) {
      field.name = fields.size() == 1 ? "label" : fmt::format("label_{}", field.index + 1);
    } else if (dot != kNowhere && table.find_column(heading.substr(0, dot))) {
      const std::string last = heading.substr(dot + 1);
      if (std::ranges::count(fields, last, &ColumnProfile::name) == 0) field.name = last;
    }
  }
}

// Two lists may share a label, and a label may be called as another field is.
void keep_labels_apart(Columns& fields) {
  std::map<std::string, std::size_t> uses;
  for (const ColumnProfile& field : fields) {
    const Json properties = column_properties(field);
    for (const auto& property : properties.items()) ++uses[property.key()];
  }
  for (ColumnProfile& field : fields) {
    for (ValueCount& count : field.values) {
      const std::string label = plain_text(count.value);
      if (field.type != ColumnProfile::Type::kList || uses[label] < 2) continue;
      const std::string name = fmt::format("{}_{}", field.name, label);
      for (auto& entry : field.names) {
        if (entry.second == label) entry.second = name;
      }
      field.names.try_emplace(folded(label), name);
      count.value = name;
    }
  }
}

ColumnReading reading_of(const SourceTable& table, const ColumnProfile& field) {
  ColumnReading reading{.column = table.name_for(field.index),
                        .holds_lists = field.type == ColumnProfile::Type::kList,
                        .names = field.names};
  if (reading.holds_lists) reading.separator = field.list.separator;
  const Json properties = column_properties(field);
  for (const auto& property : properties.items()) reading.fields.push_back(property.key());
  return reading;
}

Json schema_of(const SourceTable& table, SuiteDraft& draft) {
  Json properties = Json::object();
  Json required = Json::array();
  for (const ColumnProfile& field : draft.fields) {
    properties.update(column_properties(field));
    const ColumnReading reading = reading_of(table, field);
    for (const std::string& name : reading.fields) required.push_back(name);
    if (reading.holds_lists || !reading.names.empty() || reading.column != folded(field.name))
      draft.layout.columns.push_back(reading);
  }
  if (properties.size() < required.size())
    throw InputError("{}: two columns would give fields of one name; rename one, or choose with --fields",
                     table.origin);
  return {{"type", "object"},
          {"properties", properties},
          {"required", required},
          {"additionalProperties", false}};
}

void ignore_the_rest(UnassignedColumns& unassigned, std::string_view reason, SuiteDraft& draft) {
  for (ColumnProfile& column : unassigned.left()) {
    if (!column.doubt) column.doubt = reason;
  }
  draft.ignored = std::move(unassigned.left());
}

std::optional<std::size_t> named_answers(const SourceTable& table, const DraftOptions& options) {
  if (options.fields.size() > 1)
    throw InputError(
        "with --schema the fields are the schema's, and --fields names just the column of answers");
  return options.fields.empty() ? std::nullopt : std::optional(table.column_named(options.fields.front()));
}

}  // namespace

Json infer_columns(SourceTable& table, SourceTable* pool_table, const DraftOptions& given,
                   SuiteDraft& draft) {
  DraftOptions options = given;
  if (options.fields.empty()) refuse_raw_exports(table);
  const std::vector<std::size_t> members = take_answers_apart(table, options);
  UnassignedColumns unassigned(table, options);
  for (const std::string& name : options.fields) {
    draft.fields.push_back(unassigned.take(table.column_named(name)));
    if (table.find_column(name) == draft.fields.back().index) draft.fields.back().name = tidied(name);
  }
  take_members(table, members, unassigned, draft);
  unassigned.take_ids(options, draft);
  unassigned.take_texts(options, draft);
  if (draft.fields.empty()) infer_fields(table, unassigned, draft);
  for (const ColumnProfile& field : draft.fields) check_field(table, field);
  if (pool_table != nullptr) {
    DraftOptions again = given;
    take_answers_apart(*pool_table, again);
    for (ColumnProfile& field : draft.fields) add_pool_values(table, *pool_table, options, field);
  }
  name_classes(table, pool_table, options.names, unassigned.left(), draft.fields);
  refuse_odd_cells(table, draft.fields, options.keep_odd);
  name_fields(table, draft.fields);
  keep_labels_apart(draft.fields);
  // Their members are read.
  std::erase_if(unassigned.left(), [&](const ColumnProfile& column) {
    return !members.empty() && folded(table.header.cell(members.front())).starts_with(column.name + ".");
  });
  ignore_the_rest(unassigned, "it is not among --fields", draft);
  return schema_of(table, draft);
}

void fit_columns_to(const Json& schema, const SourceTable& table, const DraftOptions& options,
                    SuiteDraft& draft) {
  UnassignedColumns unassigned(table, options);
  const std::vector<std::string> names = SchemaShape(schema).property_names();
  std::optional<std::size_t> column = named_answers(table, options);
  if (!column) column = find_answer_column(table, schema);
  const auto is_heading = [&](const std::string& name) { return table.find_column(name).has_value(); };
  if (!column && std::ranges::none_of(names, is_heading)) {
    for (const std::string_view heading : kAnswerHeadings)
      column = column ? column : table.find_column(heading);
    if (!column) {
      throw InputError(
          "{}: no column holds JSON objects with the schema's properties, and none is called as one of "
          "them; name the column of answers with --fields",
          table.origin);
    }
  }
  if (column) {
    draft.answers.push_back(unassigned.take(*column));
    if (names.size() == 1 && !first_object_in(table, *column)) {
      draft.layout.columns.push_back({table.name_for(*column), names});
    } else {
      draft.layout.answer_column = table.name_for(*column);
    }
  }
  for (const std::string& name : names) {
    if (!column && is_heading(name)) draft.answers.push_back(unassigned.take(table.require_column(name)));
  }
  unassigned.take_ids(options, draft);
  unassigned.take_texts(options, draft);
  for (ColumnProfile& other : unassigned.left()) other.doubt.reset();
  ignore_the_rest(unassigned, "the schema has no such property", draft);
}

}  // namespace assay
