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
  return field.type == ColumnProfile::Type::kInteger ? "integer" : "enum";
}

double majority_share(const ColumnProfile& field) {
  return static_cast<double>(std::ranges::max_element(field.values, {}, &ValueCount::rows)->rows) /
         static_cast<double>(field.filled);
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
  if (!draft.separator) return "a workbook";
  return fmt::format("{}, separated by {}", *draft.encoding,
                     draft.separator == '\t' ? "tabs" : fmt::format("\"{}\"", *draft.separator));
}

Json column_json(const ColumnProfile& column) {
  return {{"name", column.name}, {"column", column_letters(column.index)}};
}

}  // namespace

std::string render_draft(const SuiteDraft& draft, const DraftOptions& options) {
  std::string text = fmt::format("read {}{}: {}, headings in row {}, {}\n", printable(options.table.string()),
                                 draft.sheet ? fmt::format(", sheet \"{}\"", printable(*draft.sheet)) : "",
                                 printable(form_of(draft)), draft.header_row, counted(draft.rows, "row"));
  if (draft.encoding_sample) {
    text += fmt::format("the encoding is a guess, by which {}; --encoding names another\n",
                        printable(*draft.encoding_sample));
  }
  text += fmt::format("text: column {}, \"{}\" ({})\n", column_letters(draft.text.index),
                      printable(draft.text.name), draft.text_reason);
  if (draft.id_column) text += fmt::format("ids: column {}\n", column_letters(*draft.id_column));
  for (const ColumnProfile& column : draft.ignored) {
    text += fmt::format("ignored: column {}, \"{}\" ({})\n", column_letters(column.index),
                        printable(abbreviate(column.name, 40)), *column.doubt);
  }

  Grid fields{{{"column"}, {"field"}, {"type"}, {"labelled", true}, {"majority", true}, {"values (rows)"}}};
  for (const ColumnProfile& field : draft.fields) {
    fields.rows.push_back({column_letters(field.index), field.name, type_name(field),
                           std::to_string(field.filled), format_percent(majority_share(field)),
                           commonest_values(field.values)});
  }
  text += "\n" + to_terminal(fields) + "\n";

  if (!draft.example_rows.empty()) {
    text += fmt::format("examples, never cases: row{} {}\n", draft.example_rows.size() > 1 ? "s" : "",
                        fmt::join(draft.example_rows, ", "));
  }
  return text + fmt::format("wrote {}: {}{}\nnext: {}\n", printable(options.suite.string()),
                            counted(draft.cases, "case"), options.sample ? ", sampled by label" : "",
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
          {"header_row", draft.header_row},
          {"rows", draft.rows},
          {"cases", draft.cases},
          {"text", column_json(draft.text)},
          {"fields", fields},
          {"ignored", ignored},
          {"schema", draft.suite.at("schema")},
          {"example_rows", draft.example_rows},
          {"warnings", draft.warnings},
          {"next", run_command_for(options.suite.string())}};
}

}  // namespace assay
