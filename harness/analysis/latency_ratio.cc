#include "harness/analysis/latency_ratio.h"

#include <fmt/format.h>

#include <optional>

#include "harness/analysis/latencies.h"
#include "harness/analysis/machine.h"
#include "harness/analysis/unit_sums.h"
#include "harness/suite/method.h"

namespace assay {

std::optional<std::string> why_incomparable(const RunRecord& a, const RunRecord& b) {
  // A method without a model is timed by the harness in any run.
  if (!has_model(a) || !has_model(b)) return std::nullopt;
  if (a.route.timed_by != b.route.timed_by) {
    return fmt::format("the runs were timed in different ways: by the {} and by the {}", a.route.timed_by,
                       b.route.timed_by);
  }
  if (a.settings.concurrency != b.settings.concurrency) {
    return fmt::format("the runs differ in concurrency: {} and {}", a.settings.concurrency,
                       b.settings.concurrency);
  }
  return std::nullopt;
}

bool hit_token_limit(const Row& row) { return row.finish_reason == "length"; }

int retries_of(const Row& row) { return row.server ? row.server->retries : 0; }

bool hit_unwanted_cache(const Run& run, const Row& row) {
  return !run.record.settings.prefix_cache && row.server && row.server->cached_tokens > 0;
}

Caveats caveats_of(const Run& run, const RowRefs& rows) {
  Caveats caveats;
  caveats.add(Caveat::kUnevenCache, run.record.settings.prefix_cache && !rows.empty() &&
                                        run.record.route.detail(kServerDetail) == kVllm &&
                                        is_scoring(rows.front()->method) &&
                                        needs_model(rows.front()->method));
  for (const Row* row : rows) {
    caveats.add(Caveat::kTokenLimit, hit_token_limit(*row));
    caveats.add(Caveat::kFailures, row->error.has_value());
    caveats.add(Caveat::kRetries, retries_of(*row) > 0);
    caveats.add(Caveat::kCacheHits, hit_unwanted_cache(run, *row));
  }
  return caveats;
}

LatencyRatio latency_ratio(const MethodOfRun& a, const MethodOfRun& b, std::span<const SharedCase> shared) {
  if (const std::optional<std::string> reason = why_incomparable(a.run().record, b.run().record)) {
    return {.figure = {.reason = *reason}};
  }
  Caveats caveats;
  if (&a.run() != &b.run()) {
    caveats.add(Caveat::kSeparateRuns);
    caveats.add(Caveat::kOtherHardware, !same_hardware(a.run().record, b.run().record));
  }
  std::vector<CaseLatency> cases;
  UnitSums<CasePair> units;
  CasePair total;
  for (const SharedCase& item : shared) {
    const RowRefs& rows_a = a.rows(*item.a);
    const RowRefs& rows_b = b.rows(*item.b);
    caveats.add(caveats_of(a.run(), rows_a));
    caveats.add(caveats_of(b.run(), rows_b));
    const std::optional<double> mean_a = mean_of_sorted(sorted_latencies(rows_a));
    const std::optional<double> mean_b = mean_of_sorted(sorted_latencies(rows_b));
    if (!mean_a || !mean_b) continue;
    cases.push_back({item.a->id, {*mean_a, *mean_b}});
    units.add(a.index->unit_of(*item.a), cases.back().mean_ms);
    total += cases.back().mean_ms;
  }
  LatencyRatio ratio{.figure = estimate_ratio(units.take())};
  if (!ratio.figure.value) return ratio;
  const auto count = static_cast<double>(cases.size());
  ratio.figure.count = cases.size();
  ratio.figure.caveats = caveats;
  ratio.mean_ms = {total.a / count, total.b / count};
  if (!ratio.figure.low) ratio.raw = std::move(cases);
  return ratio;
}

}  // namespace assay
