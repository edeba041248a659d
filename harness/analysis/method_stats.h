// Plain statistics of rows. They go into stored summaries, so their rules belong to the run format: every
// sum runs over sorted values, and nothing here needs exp or log.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "harness/record/row.h"

namespace assay {

using RowRefs = std::vector<const Row*>;

// A statistic over nothing is absent.
struct MethodStats {
  std::size_t n = 0;  // failed rows too
  std::size_t errors = 0;
  std::size_t at_token_limit = 0;
  std::optional<double> latency_mean_ms;
  std::optional<double> latency_median_ms;
  std::optional<double> latency_p95_ms;
  std::optional<double> latency_min_ms;
  std::optional<double> latency_max_ms;
  std::optional<double> field_accuracy;
  std::optional<double> answer_accuracy;
  std::optional<double> exact_match_rate;
  std::optional<double> syntax_valid_rate;
  std::optional<double> schema_compliant_rate;
  std::optional<double> token_limit_rate;
};

// The rows of `method` that are not warm-ups, in their order.
RowRefs measured_rows(std::span<const Row> rows, std::string_view method);

// Ascending; a failed row has none.
std::vector<double> sorted_latencies(const RowRefs& rows);

// Interpolates linearly between the two nearest ranks. `sorted` is not empty; `fraction` is from 0 to 1.
double percentile(std::span<const double> sorted, double fraction);

MethodStats method_stats(const RowRefs& rows);

// How many times as fast `method` is: a ratio of means.
std::optional<double> speedup(const MethodStats& baseline, const MethodStats& method);

}  // namespace assay
