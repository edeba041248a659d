#include "harness/suite/column_roles.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/table/cut_texts.h"
#include "harness/table/labelled_rows.h"

namespace assay {
namespace {

using Columns = std::vector<ColumnProfile>;

constexpr std::array<std::string_view, 8> kFormulaErrors = {"#N/A",  "#DIV/0!", "#NAME?",  "#NULL!",
                                                            "#NUM!", "#REF!",   "#VALUE!", "#SPILL!"};

std::string quoted_names(const Columns& columns) {
  std::vector<std::string> names;
  for (const ColumnProfile& column : columns) {
    if (!column.name.empty()) names.push_back(fmt::format("\"{}\"", abbreviate(column.name, 40)));
  }
  return abbreviate(fmt::to_string(fmt::join(names, ", ")), 400);
}

// Those with a heading or a value.
Columns profile_columns(const SourceTable& table) {
  std::size_t width = table.header.cells.size();
  for (const TableRow& row : table.rows) width = std::max(width, row.cells.size());
  Columns columns;
  for (std::size_t index = 0; index < width; ++index) {
    ColumnProfile column = profile_column(table, index);
    if (column.name.empty()) column.doubt = "it has no heading";
    if (!column.name.empty() || column.filled > 0) columns.push_back(std::move(column));
  }
  return columns;
}

ColumnProfile take_column(Columns& columns, const SourceTable& table, std::string_view name) {
  const auto found = std::ranges::find(columns, table.require_column(name), &ColumnProfile::index);
  if (found == columns.end()) {
    throw InputError(R"({}: the column "{}" can be only one of the text, the id and a field)", table.origin,
                     name);
  }
  ColumnProfile column = std::move(*found);
  columns.erase(found);
  return column;
}

// The column's name, and the reason.
std::pair<std::string, std::string> choose_text(const SourceTable& table, const Columns& columns) {
  Columns named;
  Columns prose;
  for (const ColumnProfile& column : columns) {
    if (column.name == "text" || column.name == "context") named.push_back(column);
    if (column.is_prose && !column.name.empty()) prose.push_back(column);
  }
  if (named.size() == 1) return {named.front().name, "by its heading"};
  if (named.empty() && prose.size() == 1)
    return {prose.front().name, "the only column of long, varied texts"};
  throw InputError("{}: cannot tell which column holds the text; name one of {} with --text", table.origin,
                   quoted_names(!named.empty() ? named : (prose.empty() ? columns : prose)));
}

void infer_fields(const SourceTable& table, Columns& columns, SuiteDraft& draft) {
  // A table of a few rows has no room for a label to come twice.
  if (columns.size() == 1 && !columns.front().name.empty() && columns.front().distinct > 1 &&
      !columns.front().is_aside && table.rows.size() <= 12 && !columns.front().is_prose) {
    columns.front().doubt.reset();
  }
  for (const ColumnProfile& column : Columns(columns)) {
    if (!column.doubt) draft.fields.push_back(take_column(columns, table, column.name));
  }
  if (!draft.fields.empty()) return;
  if (columns.empty())
    throw InputError("{}: there is no column of labels beside the text; add one", table.origin);
  std::string reasons;
  for (const ColumnProfile& column : columns) {
    reasons += fmt::format("\n  column {}, \"{}\": {}", column_letters(column.index),
                           abbreviate(column.name, 40), *column.doubt);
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
  for (const std::string& name : kept) kept_columns.insert(table.require_column(name));
  for (const ColumnProfile& field : fields) {
    if (!field.odd || kept_columns.contains(field.index)) continue;
    throw InputError(
        R"({}: "{}" {}; mend it, or empty it to leave it ungraded. If it is a label of its own, give --keep-odd {})",
        table.place({field.odd->value.first_row}, field.index),
        abbreviate(field.odd->value.value.get<std::string>(), 60), field.odd->fault, shell_word(field.name));
  }
}

bool heading_is_a_label(const ColumnProfile& field) {
  if (field.type == ColumnProfile::Type::kBoolean) return as_boolean(field.name).has_value();
  return std::ranges::any_of(field.values, [&](const ValueCount& count) {
    return field.name ==
           (count.value.is_string() ? folded(count.value.get<std::string>()) : dump_compact(count.value));
  });
}

}  // namespace

void assign_columns(const SourceTable& table, const DraftOptions& options, SuiteDraft& draft) {
  Columns columns = profile_columns(table);
  for (const std::string& name : options.fields) {
    draft.fields.push_back(take_column(columns, table, name));
    draft.fields.back().name = tidied(name);
  }
  draft.id_column = table.find_column("id");
  std::erase_if(columns, [&](const ColumnProfile& column) { return column.index == draft.id_column; });
  const auto [text, reason] =
      options.text_column ? std::pair<std::string, std::string>(*options.text_column, "named by --text")
                          : choose_text(table, columns);
  draft.text = take_column(columns, table, text);
  draft.text_reason = reason;
  refuse_cut_texts(table, draft.text.index);
  if (options.fields.empty()) infer_fields(table, columns, draft);
  for (const ColumnProfile& field : draft.fields) check_field(table, field);

  const bool is_guess = !options.text_column && options.fields.empty() && text != "text" && text != "context";
  if (is_guess && std::ranges::all_of(draft.fields, heading_is_a_label)) {
    throw InputError(
        "{}: row {} looks like a case; add a row of headings above it, or if it is one, give --text",
        table.origin, table.header.number);
  }
  refuse_odd_cells(table, draft.fields, options.keep_odd);
  for (ColumnProfile& column : columns) {
    if (!column.doubt) column.doubt = "it is not among --fields";
  }
  draft.ignored = std::move(columns);
}

}  // namespace assay
