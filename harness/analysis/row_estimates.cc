#include "harness/analysis/row_estimates.h"

#include <algorithm>
#include <numeric>

namespace assay {
namespace {

// `score_of` gives one row's part of its case's score.
template <typename ScoreOf>
Estimate estimate_from_grades(const RowRefs& rows, const ScoreOf& score_of) {
  std::vector<CaseScore> cases;
  for (const auto& [id, repeats] : rows_by_case(rows)) {
    CaseScore total{0, 0};
    for (const Row* row : repeats) {
      if (row->grade.field_count <= 0) continue;
      const CaseScore score = score_of(row->grade);
      total = {total.right + score.right, total.whole + score.whole};
    }
    if (total.whole > 0) cases.push_back(total);
  }
  return estimate_accuracy(std::move(cases));
}

}  // namespace

std::map<std::string_view, RowRefs> rows_by_case(const RowRefs& rows) {
  std::map<std::string_view, RowRefs> by_case;
  for (const Row* row : rows) by_case[row->case_id].push_back(row);
  for (auto& [id, repeats] : by_case) std::ranges::stable_sort(repeats, {}, &Row::repeat);
  return by_case;
}

std::optional<double> mean_latency(const RowRefs& rows) {
  const std::vector<double> sorted = sorted_latencies(rows);
  if (sorted.empty()) return std::nullopt;
  return std::accumulate(sorted.begin(), sorted.end(), 0.0) / static_cast<double>(sorted.size());
}

std::vector<CaseLatency> paired_latencies(const RowRefs& a, const RowRefs& b) {
  const std::map<std::string_view, RowRefs> of_b = rows_by_case(b);
  std::vector<CaseLatency> cases;
  for (const auto& [id, repeats] : rows_by_case(a)) {
    const auto other = of_b.find(id);
    if (other == of_b.end()) continue;
    const std::optional<double> mean_a = mean_latency(repeats);
    const std::optional<double> mean_b = mean_latency(other->second);
    if (mean_a && mean_b) cases.push_back({std::string(id), {*mean_a, *mean_b}});
  }
  return cases;
}

Estimate estimate_speedup(const RowRefs& baseline, const RowRefs& method) {
  std::vector<CasePair> cases;
  for (const CaseLatency& item : paired_latencies(method, baseline)) cases.push_back(item.mean_ms);
  Estimate estimate = estimate_ratio(std::move(cases));
  // After failed requests the summary's ratio is no longer that of the paired cases.
  estimate.value =
      speedup({.latency_mean_ms = mean_latency(baseline)}, {.latency_mean_ms = mean_latency(method)});
  if (estimate.value && estimate.low && estimate.high) {
    estimate.low = std::min(*estimate.low, *estimate.value);
    estimate.high = std::max(*estimate.high, *estimate.value);
  }
  return estimate;
}

Estimate estimate_answer_accuracy(const RowRefs& rows) {
  return estimate_from_grades(rows, [](const Grade& grade) {
    return CaseScore{grade.answer_correct.value_or(false) ? 1.0 : 0.0, 1};
  });
}

Estimate estimate_field_accuracy(const RowRefs& rows) {
  return estimate_from_grades(rows, [](const Grade& grade) {
    return CaseScore{static_cast<double>(grade.correct_fields), static_cast<double>(grade.field_count)};
  });
}

std::vector<SlowRow> slow_rows(const RowRefs& rows) {
  std::vector<SlowRow> slow;
  for (const auto& [id, repeats] : rows_by_case(rows)) {
    const std::vector<double> sorted = sorted_latencies(repeats);
    if (sorted.empty()) continue;
    const double usual = sorted[(sorted.size() - 1) / 2];
    const double threshold = std::max(usual * kSlowFactor, usual + kSlowMarginMs);
    for (const Row* row : repeats) {
      if (usual > 0 && row->latency_ms && *row->latency_ms >= threshold) {
        slow.push_back({row, usual, *row->latency_ms / usual});
      }
    }
  }
  return slow;
}

}  // namespace assay
