#include "harness/render/draft_text.h"

#include <fmt/ranges.h>
#include <algorithm>
#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

constexpr std::size_t kValuesShown = 4;

std::string type_name(const ColumnProfile& field) {
  if (field.type == ColumnProfile::Type::kBoolean) return "boolean";
  if (field.type == ColumnProfile::Type::kList) return "multi-label";
  return field.type == ColumnProfile::Type::kInteger ? "integer" : "enum";
}

double majority_share(const ColumnProfile& field) {
  return fraction_of(std::ranges::max_element(field.values, {}, &ValueCount::rows)->rows,
                     std::max<std::size_t>(field.filled, 1));
}

std::string commonest_values(std::vector<ValueCount> values) {
  std::ranges::stable_sort(values, std::greater(), &ValueCount::rows);
  std::vector<std::string> parts;
  for (const ValueCount& count : values) {
    if (parts.size() == kValuesShown && values.size() > kValuesShown + 1) {
      parts.push_back(fmt::format("{} more", values.size() - kValuesShown));
      break;
    }
    const std::string word = plain_text(count.value);
    parts.push_back(fmt::format("{} ({})", abbreviate(word, 24), count.rows));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string run_command_for(const std::string& suite) {
  return fmt::format("assay run {} --prefix-cache", shell_word(suite));
}

std::string form_of(const SuiteDraft& draft) {
  switch (draft.form) {
    case TableForm::kWorkbook:
      return "a workbook";
    case TableForm::kJsonLines:
      return "JSON Lines";
    case TableForm::kJson:
      return draft.split ? fmt::format("JSON, split \"{}\"", *draft.split) : "JSON";
    case TableForm::kParquet:
      return "Parquet";
    case TableForm::kDelimited:
      break;
  }
  return fmt::format("{}, separated by {}", *draft.encoding,
                     draft.separator == '\t' ? "tabs" : fmt::format("\"{}\"", *draft.separator));
}

Json column_json(const ColumnProfile& column) { return {{"name", column.name}, {"column", column.label}}; }

Json columns_json(const std::vector<ColumnProfile>& columns) {
  Json list = Json::array();
  for (const ColumnProfile& column : columns) list.push_back(column_json(column));
  return list;
}

std::string columns_text(const std::vector<ColumnProfile>& columns) {
  std::vector<std::string> parts;
  for (const ColumnProfile& column : columns) {
    const std::string heading =
        column.name == column.label ? "" : fmt::format(", \"{}\"", abbreviate(column.name, 40));
    parts.push_back(fmt::format("column {}{}", column.label, heading));
  }
  return printable(fmt::to_string(fmt::join(parts, "; ")));
}

std::string fields_text(const SuiteDraft& draft) {
  Grid fields{{{"column"}, {"field"}, {"type"}, {"labelled", true}, {"majority", true}, {"values (rows)"}}};
  std::string notes;
  for (const ColumnProfile& field : draft.fields) {
    fields.rows.push_back({field.label, field.name, type_name(field), std::to_string(field.filled),
                           format_percent(majority_share(field)), commonest_values(field.values)});
    if (!field.names_source.empty())
      notes +=
          printable(fmt::format("{}: the classes are named by {}", field.name, field.names_source)) + '\n';
    if (field.type != ColumnProfile::Type::kList) continue;
    notes += printable(fmt::format("{}: {}, one for each label; a {} without any is false for all",
                                   field.name, counted(field.values.size(), "boolean"), draft.row_word)) +
             '\n';
  }
  return "\n" + to_terminal(fields) + "\n" + notes;
}

}  // namespace

std::string render_draft(const SuiteDraft& draft, const DraftOptions& options) {
  const bool is_table = draft.form <= TableForm::kWorkbook;
  const std::string headings = draft.header_row > 0
                                   ? fmt::format("headings in {} {}, ", draft.row_word, draft.header_row)
                               : is_table ? "no headings, "
                                          : "";
  std::string text =
      fmt::format("read {}{}: {}, {}{}\n", printable(options.table.string()),
                  draft.sheet ? fmt::format(", sheet \"{}\"", printable(*draft.sheet)) : "",
                  printable(form_of(draft)), headings, counted(draft.rows, is_table ? "row" : "record"));
  if (draft.encoding_sample) {
    text += fmt::format("the encoding is a guess, by which {}; --encoding names another\n",
                        printable(*draft.encoding_sample));
  }
  text += fmt::format("text: {} ({})\n", columns_text(draft.texts), draft.text_reason);
  if (draft.id_column) text += fmt::format("ids: column {}\n", *draft.id_column);
  for (const ColumnProfile& column : draft.ignored)
    text += fmt::format("ignored: {} ({})\n", columns_text({column}), *column.doubt);
  if (draft.fields.empty()) {
    text += fmt::format(
        "answers: {}\ngrading is exact; the suite's \"grading\" key can allow for letter case, "
        "rounding, dates and order\n",
        columns_text(draft.answers));
  } else {
    text += fields_text(draft);
  }

  if (draft.pool_rows > 0) {
    text +=
        printable(fmt::format(
            "pool, never cases: {} of {}{}", counted(draft.pool_rows, "row"),
            options.pool ? options.pool->string() : "the table",
            options.nearest > 0 ? fmt::format("; each case is shown its nearest {}", options.nearest) : "")) +
        '\n';
  }
  if (!draft.example_rows.empty()) {
    text +=
        fmt::format("examples, never cases: {}{}{} {}\n", options.pool ? "the pool's " : "", draft.row_word,
                    draft.example_rows.size() > 1 ? "s" : "", fmt::join(draft.example_rows, ", "));
  }
  return text + fmt::format("wrote {}: {}{}\nnext: {}\n", printable(options.suite.string()),
                            counted(draft.cases, "case"),
                            options.sample ? (draft.fields.empty() ? ", sampled" : ", sampled by label") : "",
                            printable(run_command_for(options.suite.string())));
}

Json draft_to_json(const SuiteDraft& draft, const DraftOptions& options) {
  Json fields = Json::array();
  for (const ColumnProfile& field : draft.fields) {
    Json values = Json::array();
    for (const ValueCount& count : field.values)
      values.push_back({{"value", count.value}, {"rows", count.rows}});
    fields.push_back(column_json(field));
    fields.back().update({{"type", type_name(field)},
                          {"labelled", field.filled},
                          {"majority_share", majority_share(field)},
                          {"values", values}});
  }
  Json ignored = Json::array();
  for (const ColumnProfile& column : draft.ignored) {
    ignored.push_back(column_json(column));
    ignored.back()["reason"] = *column.doubt;
  }
  return {{"suite", options.suite.string()},
          {"table", options.table.string()},
          {"sheet", draft.sheet},
          {"encoding", draft.encoding},
          {"split", draft.split},
          {"header_row", draft.header_row > 0 ? Json(draft.header_row) : Json()},
          {"rows", draft.rows},
          {"cases", draft.cases},
          {"pool_rows", draft.pool_rows},
          {"text", column_json(draft.texts.front())},
          {"texts", columns_json(draft.texts)},
          {"answers", columns_json(draft.answers)},
          {"fields", fields},
          {"ignored", ignored},
          {"schema", draft.suite.at("schema")},
          {"example_rows", draft.example_rows},
          {"warnings", draft.warnings},
          {"next", run_command_for(options.suite.string())}};
}

}  // namespace assay
