#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/analysis/quality.h"
#include "harness/render/figure_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

constexpr std::size_t kMostFields = 100;
constexpr std::size_t kMostConfusions = 10;
// With more lines of fields than this, each method's tables start folded.
constexpr std::size_t kMostOpenLines = 20;

PageTable field_table(const MethodQuality& quality) {
  PageTable table{.columns = {{"Field"},
                              {"Cases", true},
                              {"Right", true},
                              {"Floor", true},
                              {"Points over floor", true},
                              {"Macro-F1", true},
                              {"Invalid", true}},
                  .caption = left_out(quality.fields.size(), kMostFields, "field")};
  for (const FieldQuality& field : quality.fields) {
    if (table.rows.size() == kMostFields) break;
    PageCell name = text_cell(field.name);
    if (field.majority_label) name.note = "commonest: " + value_text(*field.majority_label);
    table.rows.push_back(
        {std::move(name), count_cell(field.cases), figure_cell(field.accuracy, format_percent),
         figure_cell(field.floor, format_percent), figure_cell(field.over_floor, format_points),
         figure_cell(field.macro_f1, format_score), count_cell(field.invalid)});
  }
  return without_empty_columns(std::move(table));
}

PageBlock confusion_table(const MethodQuality& quality) {
  std::vector<Mistake> mistakes = commonest_mistakes(quality);
  if (mistakes.empty()) return Paragraph{"No graded field was answered wrongly.", "aside"};
  PageTable table{
      .title = "Commonest confusions",
      .columns = {{"Field"}, {"Expected"}, {"Answered"}, {"Times", true}},
      .caption = left_out(mistakes.size(), kMostConfusions, "confusion") + "Every repeat counts."};
  mistakes.resize(std::min(mistakes.size(), kMostConfusions));
  for (const auto& [field, confusion] : mistakes) {
    const PageCell given = confusion->given ? text_cell(value_text(*confusion->given))
                                            : PageCell{.text = "no valid answer", .style = "aside"};
    table.rows.push_back({text_cell(field->name), text_cell(value_text(confusion->expected)), given,
                          count_cell(confusion->count)});
  }
  return table;
}

PageTable normalisation_table(const FieldQuality& overall, const ScoreQuality& scores) {
  PageTable table{
      .title = "Had scores been divided by length",
      .columns = {{"Rule"},
                  {"Fields right", true},
                  {"Macro-F1", true},
                  {"Changed", true},
                  {"Became right", true},
                  {"Became wrong", true}},
      .caption = "A diagnostic from the same rows: a summed log-likelihood favours short values."};
  const PageCell none = figure_cell(std::nullopt, format_score);
  table.rows.push_back({text_cell("summed, as answered"), figure_cell(overall.accuracy.value, format_percent),
                        figure_cell(overall.macro_f1, format_score), none, none, none});
  const auto add = [&](const char* rule, const Alternative& other) {
    table.rows.push_back({text_cell(rule), figure_cell(other.accuracy, format_percent),
                          figure_cell(other.macro_f1, format_score), count_cell(other.changed),
                          count_cell(other.wrong_to_correct), count_cell(other.correct_to_wrong)});
  };
  if (scores.per_token) add("per token", *scores.per_token);
  add("per byte", scores.per_byte);
  return table;
}

}  // namespace

PageSection accuracy_section(const Study& study) {
  PageSection section{"accuracy", "Accuracy"};
  std::size_t lines = 0;
  for (const Contender& contender : study.contenders) {
    if (contender.quality) lines += contender.quality->fields.size();
  }
  for (const Contender& contender : study.contenders) {
    if (!contender.quality) continue;
    const MethodQuality& quality = *contender.quality;
    const FieldQuality& overall = quality.overall;
    PageGroup group{
        .title = fmt::format("{}: {} of fields right in {}{}", contender.name,
                             format_percent(overall.accuracy.value), count_of(overall.cases, "graded case"),
                             overall.floor ? ", on a floor of " + format_percent(overall.floor) : ""),
        .folded = lines > kMostOpenLines,
        .blocks = {field_table(quality), confusion_table(quality)}};
    if (quality.overall.scores && needs_model(quality.method)) {
      group.blocks.emplace_back(normalisation_table(quality.overall, *quality.overall.scores));
    }
    section.groups.push_back(std::move(group));
  }
  return section;
}

}  // namespace assay
