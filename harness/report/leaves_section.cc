#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "harness/base/strings.h"
#include "harness/render/leaf_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"

namespace assay {
namespace {

constexpr std::size_t kMostPaths = 100;
constexpr std::size_t kMostWrongAnswers = 50;
constexpr std::size_t kMostLeavesOfAnAnswer = 20;
constexpr std::size_t kLongestPath = 80;

PageTable path_table(const LeafQuality& leaves) {
  PageTable table{.columns = {{"Path"},
                              {"Expected", true},
                              {"Given", true},
                              {"Right", true},
                              {"Precision", true},
                              {"Recall", true},
                              {"F1", true}},
                  .caption = left_out(leaves.paths.size(), kMostPaths, "path") +
                             "A leaf is a string, a number or a boolean. Every repeat counts."};
  const auto add = [&](const std::string& path, const LeafCounts& counts) {
    table.rows.push_back(
        {text_cell(abbreviate(path, kLongestPath)), count_cell(counts.expected), count_cell(counts.given),
         count_cell(counts.right), figure_cell(precision_of(counts), format_score),
         figure_cell(recall_of(counts), format_score), figure_cell(f1_of(counts), format_score)});
  };
  for (const PathCredit& path : telling_paths(leaves.paths, kMostPaths)) add(path.path, path.counts);
  add("all leaves", leaves.overall);
  return table;
}

PageCell leaf_cell(const std::optional<Json>& value) {
  return {.text = leaf_value_text(value), .style = value ? "" : "aside"};
}

PageTable wrong_table(std::span<const WrongAnswer> wrong) {
  PageTable table{.columns = {{"Case"}, {"Leaf"}, {"Expected"}, {"Answered"}},
                  .caption = left_out(wrong.size(), kMostWrongAnswers, "wrong answer") +
                             "Answers are those of the first repeat; assay show --json has them all."};
  for (const auto& [id, differences] : wrong.first(std::min(wrong.size(), kMostWrongAnswers))) {
    const PageCell name = text_cell(abbreviate(id, kLongestPath));
    for (const LeafDifference& leaf :
         std::span(differences).first(std::min(differences.size(), kMostLeavesOfAnAnswer)))
      table.rows.push_back({name, text_cell(abbreviate(leaf.pointer, kLongestPath)), leaf_cell(leaf.expected),
                            leaf_cell(leaf.given)});
    const std::string rest = differences.empty()
                                 ? "no JSON object"
                                 : left_out(differences.size(), kMostLeavesOfAnAnswer, "difference");
    if (!rest.empty())
      table.rows.push_back({name, PageCell{.text = rest, .style = "aside"}, PageCell(), PageCell()});
  }
  return table;
}

}  // namespace

PageSection leaves_section(const Study& study) {
  PageSection section{"leaves", "Partial credit"};
  for (const Contender& contender : study.contenders) {
    if (!contender.quality || !contender.quality->leaves) continue;
    const LeafQuality& leaves = *contender.quality->leaves;
    section.groups.push_back({.title = fmt::format("{}: leaf F1 {}", contender.name,
                                                   figure_in_prose(contender.figures.leaf_f1, format_score)),
                              .folded = study.runs.size() > 2,
                              .blocks = {path_table(leaves)}});
    if (leaves.wrong.empty()) continue;
    section.groups.push_back({.title = fmt::format("{}: the leaves that differ in {}", contender.name,
                                                   count_of(leaves.wrong.size(), "wrong answer")),
                              .folded = true,
                              .blocks = {wrong_table(leaves.wrong)}});
  }
  return section;
}

}  // namespace assay
