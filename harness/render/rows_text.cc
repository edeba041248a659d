#include "harness/render/rows_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "harness/base/strings.h"
#include "harness/render/decision_text.h"
#include "harness/render/figure_text.h"
#include "harness/render/grid.h"
#include "harness/render/leaf_text.h"

namespace assay {
namespace {

constexpr std::size_t kAnswerCharacters = 60;

std::string outcome(const Row& row) {
  const Grade& grade = row.grade;
  if (row.error) return "failed";
  if (!grade.syntax_valid) return row.finish_reason == "length" ? "token limit" : "bad syntax";
  std::string text = "not graded";
  if (grade.answer_correct) {
    text = *grade.answer_correct ? "correct"
                                 : fmt::format("wrong ({}/{})", grade.correct_fields, grade.field_count);
  }
  return grade.schema_compliant ? text : text + ", breaks the schema";
}

std::string repeat_name(const Row& row) {
  return fmt::format("{}{}", row.warmup ? "warm-up " : "", row.repeat);
}

std::string short_answer(const Row& row) {
  const std::optional<Json> parsed = try_parse_json(row.text);
  return abbreviate(row.error.value_or(parsed ? dump_spaced(*parsed) : row.text), kAnswerCharacters);
}

std::string indented(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return "    " + replace_all(printable_lines(text), "\n", "\n    ") + '\n';
}

std::string row_in_full(const Row& row, const std::vector<LeafDifference>& differences) {
  const std::string heading =
      fmt::format("  {}, {}{}: {}{}", row.method, row.warmup ? "" : "repeat ", repeat_name(row), outcome(row),
                  row.latency_ms ? fmt::format(", {} ms", format_ms(latency_of(row))) : "");
  return printable(heading) + '\n' + indented(row.error.value_or(row.text)) +
         differences_text(differences, "    wrong: ") +
         (row.scores.empty() ? "" : indented(render_options(row.scores)));
}

std::string left_out(const RowSelection& selection) {
  std::vector<std::string> parts;
  if (selection.past_limit > 0) parts.push_back(counted(selection.past_limit, "more row"));
  if (selection.warmups_left_out > 0) parts.push_back(counted(selection.warmups_left_out, "warm-up"));
  std::string none = selection.rows.empty() ? "no rows to show\n" : "";
  if (parts.empty()) return none;
  return fmt::format("{}left out: {}; --all shows every row\n", none, fmt::join(parts, " and "));
}

}  // namespace

std::string render_rows(const RowSelection& selection) {
  if (selection.rows.empty()) return left_out(selection);
  Grid table{{{"case"}, {"method"}, {"repeat", true}, {"ms", true}, {"outcome"}, {"answer"}}};
  for (const Row* row : selection.rows) {
    table.rows.push_back({row->case_id, row->method, repeat_name(*row), format_ms(latency_of(*row)),
                          outcome(*row), short_answer(*row)});
  }
  return to_terminal(table) + left_out(selection) +
         "--cases A,B shows those cases' texts and whole answers\n";
}

std::string render_rows_in_full(const IndexedRun& index, const RowSelection& selection) {
  std::map<std::string_view, RowRefs> rows_by_case;
  for (const Row* row : selection.rows) rows_by_case[row->case_id].push_back(row);
  std::string out;
  for (const Case& item : index.cases()) {
    const auto rows = rows_by_case.find(item.id);
    if (rows == rows_by_case.end()) continue;
    out += fmt::format("{}case {}\n  text\n{}", out.empty() ? "" : "\n", printable(item.id),
                       indented(item.context));
    if (!item.expected.empty()) out += "  expected\n" + indented(dump_spaced(item.expected));
    for (const Row* row : rows->second)
      out += row_in_full(*row, differing_leaves(index, item, answer_of(*row)));
  }
  return out + left_out(selection);
}

}  // namespace assay
