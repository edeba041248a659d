// What measured rows show beyond their summary. Nothing here depends on the order of the rows.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/intervals.h"
#include "harness/analysis/method_stats.h"

namespace assay {

// With fewer latencies a 95th percentile is little but the largest: show the raw values.
inline constexpr std::size_t kFewestRowsForP95 = 20;

// A row is slow from this many times its case's usual latency, if that is also this much more.
inline constexpr double kSlowFactor = 1.5;
inline constexpr double kSlowMarginMs = 1;

// Every function takes one method's measured rows, and its result may point into them.

// By case id; each case's rows are in the order of their repeats.
std::map<std::string_view, RowRefs> rows_by_case(const RowRefs& rows);

// Absent if every row failed.
std::optional<double> mean_latency(const RowRefs& rows);

struct CaseLatency {
  std::string case_id;
  CasePair mean_ms;
};

// The cases that have a latency on both sides, by id.
std::vector<CaseLatency> paired_latencies(const RowRefs& a, const RowRefs& b);

// The values are those of method_stats() and speedup().
Estimate estimate_speedup(const RowRefs& baseline, const RowRefs& method);
Estimate estimate_answer_accuracy(const RowRefs& rows);
Estimate estimate_field_accuracy(const RowRefs& rows);

struct SlowRow {
  const Row* row = nullptr;
  double usual_ms = 0;  // the median of the case's repeats; of two middle values, the lower
  double factor = 0;    // the row's latency over that
};

// By case id and repeat. They are only pointed out: every statistic includes them.
std::vector<SlowRow> slow_rows(const RowRefs& rows);

}  // namespace assay
