#include "harness/analysis/control.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "harness/analysis/significance.h"
#include "harness/suite/method.h"

namespace assay {

AccuracyGap AccuracyGap::reversed() const {
  return {mirrored(difference, [](double gain) { return 0 - gain; }), p, is_in_f1};
}

bool AccuracyGap::is_shown(double corrected_p) const {
  return corrected_p < kSignificance && (difference.low > 0.0 || difference.high.value_or(0) < 0);
}

AccuracyGap accuracy_gap(const MethodComparison& comparison) {
  const std::optional<F1Comparison>& f1 = comparison.credit.micro_f1;
  if (!f1 || !f1->difference.value) return {comparison.accuracy_difference, comparison.mcnemar_p.value_or(1)};
  AccuracyGap gap{.difference = f1->difference, .is_in_f1 = true};
  const double low = gap.difference.low.value_or(0);
  const double high = gap.difference.high.value_or(0);
  // The normal test that the interval stands for.
  if (high > low) gap.p = std::erfc(std::abs(low + high) / (high - low) * 1.96 / std::numbers::sqrt2);
  return gap;
}

void judge_against_control(std::span<ControlResult> results) {
  std::vector<double> p_values(results.size());
  std::ranges::transform(results, p_values.begin(), [](const ControlResult& result) { return result.gap.p; });
  const std::vector<double> corrected = holm_adjusted(p_values);
  for (std::size_t i = 0; i < results.size(); ++i) {
    ControlResult& result = results[i];
    result.corrected_p = corrected[i];
    if (!result.gap.is_shown(corrected[i])) continue;
    result.outcome =
        result.gap.difference.value > 0.0 ? ControlResult::Outcome::kBeats : ControlResult::Outcome::kLoses;
  }
}

std::vector<ControlResult> control_results(std::span<const MethodComparison> comparisons) {
  std::vector<ControlResult> results;
  for (const MethodComparison& comparison : comparisons) {
    const bool control_is_a = comparison.method_a == kWords;
    if (control_is_a == (comparison.method_b == kWords) || comparison.counts.graded == 0) continue;
    const AccuracyGap gap = accuracy_gap(comparison);
    results.push_back(
        {control_is_a ? comparison.method_b : comparison.method_a, control_is_a ? gap : gap.reversed()});
  }
  judge_against_control(results);
  return results;
}

std::vector<ControlResult> control_results(const Run& run) {
  const std::vector<std::string> methods = run.suite.methods();
  if (std::ranges::count(methods, kWords) == 0 || methods.size() == 1) return {};
  ComparisonOptions options;
  for (const std::string& method : methods) {
    if (method != kWords) options.methods.push_back(fmt::format("{}:{}", method, kWords));
  }
  return control_results(compare_within({run.record.name, &run}, options).methods);
}

Json control_to_json(std::span<const ControlResult> results) {
  constexpr std::array kOutcomes = {"beats", "not shown", "loses"};
  Json list = Json::array();
  for (const ControlResult& result : results) {
    const Figure& difference = result.gap.difference;
    list.push_back(
        {{"method", result.method},
         {"beats_control", result.outcome == ControlResult::Outcome::kBeats},
         {"outcome", kOutcomes.at(static_cast<std::size_t>(result.outcome))},
         {"measure", result.gap.is_in_f1 ? "micro_f1" : "answer_accuracy"},
         {"difference", {{"value", difference.value}, {"low", difference.low}, {"high", difference.high}}},
         {"p", result.corrected_p}});
  }
  return list;
}

}  // namespace assay
