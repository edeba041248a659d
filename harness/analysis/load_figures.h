// What each level of a run under load comes to, and which level is due next: pure functions of the run.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/indexed_run.h"
#include "harness/base/json.h"

namespace assay {

// Latencies count from when a request was due, and are of the answered ones. A figure over nothing is absent.
struct LevelFigures {
  std::string method;
  double rate = 0;
  std::size_t requests = 0;
  std::size_t errors = 0;
  double seconds = 0;  // to its last reply; the next three are over this
  double completed_per_s = 0;
  std::optional<double> correct_per_s;  // within the budget
  std::optional<double> tokens_per_s;   // generated
  std::optional<double> latency_mean_ms;
  std::optional<double> latency_p50_ms;
  std::optional<double> latency_p95_ms;
  std::optional<double> latency_p99_ms;
  std::optional<double> ttft_p50_ms;
  std::optional<double> ttft_p95_ms;
  std::size_t answers_changed = 0;
  std::optional<bool> within_budget;  // absent without a budget, and if the client fell behind
  bool overloaded = false;            // so it ended early
  bool client_behind = false;
  std::optional<double> send_lag_p99_ms;  // of the requests that had a place in flight
};
ASSAY_JSON_WRITER(LevelFigures, method, rate, requests, errors, completed_per_s, correct_per_s,
                  latency_p50_ms, latency_p95_ms, latency_p99_ms, answers_changed, within_budget,
                  latency_mean_ms, tokens_per_s, ttft_p50_ms, ttft_p95_ms, seconds, overloaded, client_behind,
                  send_lag_p99_ms)

struct Capacity {
  std::string method;
  std::optional<LevelFigures> level;  // the highest within the budget, below the first that is not
  bool is_bounded = false;            // some level was shown to be over the budget

  // Whether any level was held to a budget.
  bool is_known() const { return level || is_bounded; }
};

struct LoadFigures {
  std::vector<LevelFigures> levels;  // those that ended, in the order measured
  std::vector<Capacity> capacities;  // in the suite's order of methods
  std::vector<std::string> warnings;
};

// As in "grammar at 2 a second". Stored summaries hold it.
std::string level_name(std::string_view method, double rate);

// The run has a `load`.
LoadFigures load_figures(const IndexedRun& index);

// The unloaded latency at this fraction; absent if the method has none.
std::optional<double> unloaded_latency_ms(const IndexedRun& index, const std::string& method,
                                          double fraction);

// The level that follows `ended`; absent when the run is complete.
std::optional<LoadLevel> next_level(const IndexedRun& index, std::span<const LevelFigures> ended);

// {budget_ms, duration_s, levels, capacity}
Json load_to_json(const LoadRecord& load, const LoadFigures& figures);

}  // namespace assay
