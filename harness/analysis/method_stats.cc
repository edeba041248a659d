#include "harness/analysis/method_stats.h"

#include <algorithm>
#include <numeric>

namespace assay {
namespace {

std::optional<double> share(std::size_t part, std::size_t whole) {
  if (whole == 0) return std::nullopt;
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Adds up a count or a flag of each row.
template <typename Count>
std::size_t total(const RowRefs& rows, const Count& count) {
  std::size_t sum = 0;
  for (const Row* row : rows) sum += static_cast<std::size_t>(count(*row));
  return sum;
}

}  // namespace

RowRefs measured_rows(std::span<const Row> rows, std::string_view method) {
  RowRefs selected;
  for (const Row& row : rows) {
    if (!row.warmup && row.method == method) selected.push_back(&row);
  }
  return selected;
}

std::vector<double> sorted_latencies(const RowRefs& rows) {
  std::vector<double> latencies;
  for (const Row* row : rows) {
    if (row->latency_ms) latencies.push_back(*row->latency_ms);
  }
  std::ranges::sort(latencies);
  return latencies;
}

double percentile(std::span<const double> sorted, double fraction) {
  const double rank = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + ((rank - static_cast<double>(below)) * (sorted[above] - sorted[below]));
}

MethodStats method_stats(const RowRefs& rows) {
  MethodStats stats{
      .n = rows.size(),
      .errors = total(rows, [](const Row& row) { return row.error.has_value(); }),
      .at_token_limit = total(rows, [](const Row& row) { return row.finish_reason == "length"; }),
  };
  if (const std::vector<double> sorted = sorted_latencies(rows); !sorted.empty()) {
    stats.latency_mean_ms =
        std::accumulate(sorted.begin(), sorted.end(), 0.0) / static_cast<double>(sorted.size());
    stats.latency_median_ms = percentile(sorted, 0.5);
    stats.latency_p95_ms = percentile(sorted, 0.95);
    stats.latency_min_ms = sorted.front();
    stats.latency_max_ms = sorted.back();
  }
  const std::size_t graded = total(rows, [](const Row& row) { return row.grade.field_count > 0; });
  stats.field_accuracy = share(total(rows, [](const Row& row) { return row.grade.correct_fields; }),
                               total(rows, [](const Row& row) { return row.grade.field_count; }));
  stats.answer_accuracy =
      share(total(rows, [](const Row& row) { return row.grade.answer_correct.value_or(false); }), graded);
  stats.exact_match_rate =
      share(total(rows, [](const Row& row) { return row.grade.exact_match.value_or(false); }), graded);
  stats.syntax_valid_rate =
      share(total(rows, [](const Row& row) { return row.grade.syntax_valid; }), stats.n);
  stats.schema_compliant_rate =
      share(total(rows, [](const Row& row) { return row.grade.schema_compliant; }), stats.n);
  stats.token_limit_rate = share(stats.at_token_limit, stats.n);
  return stats;
}

std::optional<double> speedup(const MethodStats& baseline, const MethodStats& method) {
  if (!baseline.latency_mean_ms || !method.latency_mean_ms || *method.latency_mean_ms <= 0)
    return std::nullopt;
  return *baseline.latency_mean_ms / *method.latency_mean_ms;
}

}  // namespace assay
