#include "harness/render/leaf_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/render/printable.h"

namespace assay {
namespace {

constexpr std::size_t kMostLeavesShown = 30;
constexpr std::size_t kMostPathsShown = 60;
constexpr std::size_t kMostWrongShown = 10;
constexpr std::size_t kLongestLeaf = 60;

std::vector<std::string> path_cells(const std::string& path, const LeafCounts& counts) {
  return {abbreviate(path, kLongestLeaf), std::to_string(counts.expected),    std::to_string(counts.given),
          std::to_string(counts.right),   format_score(precision_of(counts)), format_score(recall_of(counts)),
          format_score(f1_of(counts))};
}

std::string wrong_answers_text(const std::string& method, std::span<const WrongAnswer> wrong) {
  if (wrong.empty()) return "";
  std::string out = fmt::format(
      "\n{}: what the wrong answers have{}\n", printable(method),
      wrong.size() > kMostWrongShown
          ? fmt::format(", the first {} of {}; --cases A,B shows any", kMostWrongShown, wrong.size())
          : "");
  for (const WrongAnswer& answer : wrong.first(std::min(wrong.size(), kMostWrongShown))) {
    out += fmt::format("  case {}{}\n", printable(answer.case_id),
                       answer.differences.empty() ? ": no JSON object" : "") +
           differences_text(answer.differences, "    ");
  }
  return out;
}

std::string f1_change_text(std::string_view name, const std::optional<F1Comparison>& f1) {
  if (!f1 || !f1->difference.value) return "";
  const Figure& difference = f1->difference;
  return fmt::format("  {}: {} → {}; b - a: {:+.3f} ({})\n", name, format_score(f1_of(f1->counts.a)),
                     format_score(f1_of(f1->counts.b)), *difference.value,
                     difference.low ? fmt::format("95% interval {:+.3f} to {:+.3f}", *difference.low,
                                                  difference.high.value_or(0))
                                    : difference.reason);
}

}  // namespace

std::string leaf_value_text(const std::optional<Json>& value) {
  return value ? abbreviate(dump_spaced(*value), kLongestLeaf) : "nothing";
}

std::string differences_text(const std::vector<LeafDifference>& differences, std::string_view lead) {
  std::string out;
  for (const LeafDifference& leaf :
       std::span(differences).first(std::min(differences.size(), kMostLeavesShown))) {
    out += printable(fmt::format("{}{}: {}, expected {}", lead, abbreviate(leaf.pointer, kLongestLeaf),
                                 leaf_value_text(leaf.given), leaf_value_text(leaf.expected))) +
           '\n';
  }
  if (differences.size() > kMostLeavesShown)
    out += fmt::format("{}and {} more; --json lists them all\n", lead, differences.size() - kMostLeavesShown);
  return out;
}

std::vector<PathCredit> telling_paths(std::vector<PathCredit> paths, std::size_t most) {
  std::ranges::stable_sort(paths, std::ranges::greater(), [](const PathCredit& path) {
    return path.counts.given + path.counts.expected - (2 * path.counts.right);
  });
  paths.resize(std::min(paths.size(), most));
  std::ranges::sort(paths, {}, &PathCredit::path);
  return paths;
}

std::string leaf_quality_text(const std::string& method, const LeafQuality& leaves) {
  Grid table{{{"path"},
              {"expected", true},
              {"given", true},
              {"right", true},
              {"precision", true},
              {"recall", true},
              {"F1", true}}};
  for (const PathCredit& path : telling_paths(leaves.paths, kMostPathsShown))
    table.rows.push_back(path_cells(path.path, path.counts));
  table.rows.push_back(path_cells("(all leaves)", leaves.overall));
  const std::string shown =
      leaves.paths.size() > kMostPathsShown
          ? fmt::format(", the {} of {} that lose most", kMostPathsShown, leaves.paths.size())
          : "";
  return fmt::format("\n{}: leaves by path{}\n{}", printable(method), shown, to_terminal(table)) +
         wrong_answers_text(method, leaves.wrong);
}

std::string f1_changes_text(const CreditComparison& credit) {
  return f1_change_text("micro-F1", credit.micro_f1) + f1_change_text("leaf F1", credit.leaf_f1);
}

Grid paths_table(const CreditComparison& credit) {
  Grid table{
      {{"path"}, {"expected", true}, {"right a", true}, {"right b", true}, {"F1 a", true}, {"F1 b", true}}};
  for (const auto& [path, counts] : credit.paths) {
    table.rows.push_back({abbreviate(path, kLongestLeaf), std::to_string(counts.a.expected),
                          std::to_string(counts.a.right), std::to_string(counts.b.right),
                          format_score(f1_of(counts.a)), format_score(f1_of(counts.b))});
  }
  return table;
}

}  // namespace assay
