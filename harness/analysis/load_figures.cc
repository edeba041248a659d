#include "harness/analysis/load_figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

#include "harness/analysis/case_change.h"
#include "harness/analysis/latencies.h"
#include "harness/analysis/method_figures.h"
#include "harness/base/strings.h"

// Summaries store all of this, so it uses neither exp nor log.

namespace assay {

namespace {

using Samples = std::deque<LoadSample>;

// Ascending. `time_of` gives nothing for a sample that does not count.
template <typename TimeOf>
std::vector<double> sorted_of(const Samples& samples, const TimeOf& time_of) {
  std::vector<double> times;
  times.reserve(samples.size());
  for (const LoadSample& sample : samples) {
    if (const std::optional<double> time = time_of(sample)) times.push_back(*time);
  }
  std::ranges::sort(times);
  return times;
}

std::optional<double> when(bool counts, double time) { return counts ? std::optional(time) : std::nullopt; }

std::size_t count_changed(const MethodOfRun& side, const Samples& samples) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> by_case_and_text;
  for (const LoadSample& sample : samples) {
    if (!sample.has_failed) ++by_case_and_text[{sample.item, sample.text}];
  }
  std::size_t changed = 0;
  for (const auto& [key, count] : by_case_and_text) {
    const Case& item = side.index->cases()[key.first];
    const RowRefs& unloaded = side.rows(item);
    const auto reference = std::ranges::find_if(unloaded, [](const Row* row) { return !row->error; });
    if (reference == unloaded.end()) continue;
    const auto change = find_change(item, **reference, {.text = side.run().load_rows.texts[key.second]}, {});
    if (change && change->answer_changed) changed += count;
  }
  return changed;
}

void add_level_rates(const IndexedRun& index, const Samples& samples, LevelFigures& level) {
  const std::optional<double>& budget_ms = index.run().record.load.value().budget_ms;
  std::size_t correct = 0;
  std::int64_t tokens = 0;
  bool is_graded = false;
  bool has_tokens = true;
  for (const LoadSample& sample : samples) {
    level.seconds = std::max(level.seconds, (sample.times.due_ms + sample.latency_ms) / 1000);
    const bool counts = index.is_graded(index.cases()[sample.item]);
    is_graded = is_graded || counts;
    if (sample.has_failed) {
      ++level.errors;
      continue;
    }
    if (counts && sample.is_correct && sample.latency_ms <= budget_ms.value_or(sample.latency_ms)) ++correct;
    has_tokens = has_tokens && sample.tokens_out >= 0;
    tokens += sample.tokens_out;
  }
  const auto per_second = [&](auto count) {
    return level.seconds > 0 ? static_cast<double>(count) / level.seconds : 0;
  };
  level.completed_per_s = per_second(level.requests - level.errors);
  level.correct_per_s = when(is_graded, per_second(correct));
  level.tokens_per_s = when(has_tokens, per_second(tokens));
}

// A busy machine wakes a client a few ms late, which is nothing beside a slow model.
void judge_client(const MethodOfRun& side, const Samples& samples, LevelFigures& level) {
  constexpr double kLeastToleranceMs = 5;
  constexpr double kPauseMs = 250;
  const double tolerance_ms =
      std::max(kLeastToleranceMs, unloaded_latency_ms(*side.index, side.method, 0.5).value_or(0) / 10);
  const std::vector<double> lags = sorted_of(
      samples, [](const LoadSample& each) { return when(!each.times.is_queued, each.times.wait_ms()); });
  level.send_lag_p99_ms = percentile(lags, 0.99);
  level.client_behind =
      percentile(lags, 0.95) > tolerance_ms || percentile(lags, 1) > tolerance_ms + kPauseMs;
}

LevelFigures level_figures(const IndexedRun& index, const LoadLevel& recorded, const Samples& samples) {
  constexpr double kMostErrors = 0.01;
  const MethodOfRun side{&index, recorded.method};
  LevelFigures level{.method = recorded.method,
                     .rate = recorded.rate,
                     .requests = samples.size(),
                     .answers_changed = count_changed(side, samples),
                     .overloaded = recorded.ended_by != kEndedByDuration};
  add_level_rates(index, samples, level);
  judge_client(side, samples, level);
  std::vector<double> times =
      sorted_of(samples, [](const LoadSample& each) { return when(!each.has_failed, each.latency_ms); });
  level.latency_mean_ms = mean_of_sorted(times);
  level.latency_p50_ms = percentile(times, 0.5);
  level.latency_p95_ms = percentile(times, 0.95);
  level.latency_p99_ms = percentile(times, 0.99);
  times = sorted_of(
      samples, [](const LoadSample& each) { return when(each.first_token_ms >= 0, each.first_token_ms); });
  level.ttft_p50_ms = percentile(times, 0.5);
  level.ttft_p95_ms = percentile(times, 0.95);
  if (const auto& budget_ms = index.run().record.load.value().budget_ms; budget_ms && !level.client_behind) {
    level.within_budget = !level.overloaded && level.latency_p95_ms && level.latency_p95_ms <= budget_ms &&
                          fraction_of(level.errors, level.requests) <= kMostErrors;
  }
  return level;
}

std::vector<LevelFigures> levels_of(std::string_view method, std::span<const LevelFigures> all) {
  std::vector<LevelFigures> levels;
  std::ranges::copy_if(all, std::back_inserter(levels),
                       [&](const LevelFigures& level) { return level.method == method; });
  return levels;
}

Capacity capacity_of(const std::string& method, std::vector<LevelFigures> levels) {
  std::ranges::stable_sort(levels, {}, &LevelFigures::rate);
  Capacity capacity{.method = method};
  for (const LevelFigures& level : levels) {
    capacity.is_bounded = level.within_budget == false;
    if (capacity.is_bounded) break;
    if (level.within_budget) capacity.level = level;
  }
  return capacity;
}

void warn_of_level(const LevelFigures& level, const LoadRecord& load, const std::string& first_error,
                   std::vector<std::string>& warnings) {
  const auto warn = [&](std::string_view what) {
    warnings.push_back(fmt::format("{}: {}", level_name(level.method, level.rate), what));
  };
  if (level.errors > 0)
    warn(fmt::format("{} failed; the first: {}", counted(level.errors, "request"),
                     abbreviate(first_error, 200)));
  if (level.client_behind) {
    warn("the client fell behind its own schedule, so this level counts for nothing; give it idle cores");
  } else if (level.requests < kFewestRowsForP95 && !level.overloaded) {
    warn(fmt::format("its p95 rests on {}; raise --duration from {:g}", counted(level.requests, "request"),
                     load.duration_s));
  }
}

double to_three_digits(double rate) {
  return Json::parse(fmt::format("{:.2e}", std::clamp(rate, kLeastRate, kMostRate))).get<double>();
}

// Doubles or halves from half of what one slot could serve, then bisects to within a tenth.
std::optional<double> next_rate_to_try(const IndexedRun& index, const std::string& method,
                                       const std::vector<LevelFigures>& tried) {
  constexpr std::size_t kMostLevels = 16;
  constexpr std::size_t kMostBelowTheBudget = 4;
  constexpr double kCloseEnough = 1.1;
  const std::optional<double> usual_ms = unloaded_latency_ms(index, method, 0.5);
  if (!usual_ms || tried.size() == kMostLevels) return std::nullopt;
  if (tried.empty()) return to_three_digits(500 / *usual_ms);
  const auto tries_at = [&](double rate) { return std::ranges::count(tried, rate, &LevelFigures::rate); };
  if (tried.back().client_behind && tries_at(tried.back().rate) == 1) return tried.back().rate;

  std::optional<double> holds;
  std::optional<double> fails;  // a rate at which the client fell behind twice is a limit too
  for (std::size_t i = 0; i < tried.size(); ++i) {
    const LevelFigures& level = tried[i];
    if (i + 1 < tried.size() && tried[i + 1].rate == level.rate) continue;
    if (level.within_budget == true) {
      holds = std::max(holds.value_or(0), level.rate);
    } else {
      fails = std::min(fails.value_or(kMostRate), level.rate);
    }
  }
  const bool is_hopeless =
      unloaded_latency_ms(index, method, 0.95) > index.run().record.load.value().budget_ms ||
      tried.size() >= kMostBelowTheBudget;
  if (holds ? fails && *fails <= kCloseEnough * *holds : is_hopeless) return std::nullopt;
  const double rate = to_three_digits(!holds   ? fails.value_or(0) / 2
                                      : !fails ? 2 * *holds
                                               : std::sqrt(*holds * *fails));
  return tries_at(rate) == 0 ? std::optional(rate) : std::nullopt;
}

}  // namespace

std::string level_name(std::string_view method, double rate) {
  return fmt::format("{} at {:g} a second", method, rate);
}

std::optional<double> unloaded_latency_ms(const IndexedRun& index, const std::string& method,
                                          double fraction) {
  RowRefs rows;
  for (const Case& item : index.cases())
    std::ranges::copy(index.rows(method, item), std::back_inserter(rows));
  return percentile(sorted_latencies(rows), fraction);
}

LoadFigures load_figures(const IndexedRun& index) {
  const Run& run = index.run();
  const LoadRecord& load = run.record.load.value();
  LoadFigures figures;
  for (std::size_t i = 0; i < load.levels.size(); ++i) {
    const LoadLevel& level = load.levels[i];
    if (level.ended_by) {
      figures.levels.push_back(level_figures(index, level, run.load_rows.by_level.at(i)));
      warn_of_level(figures.levels.back(), load, run.load_rows.first_errors.at(i), figures.warnings);
    } else {
      figures.warnings.push_back(fmt::format("{}: a level was interrupted, and its rows count for nothing",
                                             level_name(level.method, level.rate)));
    }
  }
  for (const std::string& method : run.suite.methods())
    figures.capacities.push_back(capacity_of(method, levels_of(method, figures.levels)));
  return figures;
}

std::optional<LoadLevel> next_level(const IndexedRun& index, std::span<const LevelFigures> ended) {
  const std::vector<double>& rates = index.run().record.load.value().rates;
  for (const std::string& method : index.run().suite.methods()) {
    const std::vector<LevelFigures> tried = levels_of(method, ended);
    if (tried.size() < rates.size()) return LoadLevel{method, rates[tried.size()]};
    if (const auto rate = rates.empty() ? next_rate_to_try(index, method, tried) : std::nullopt)
      return LoadLevel{method, *rate};
  }
  return std::nullopt;
}

Json load_to_json(const LoadRecord& load, const LoadFigures& figures) {
  Json capacity = Json::object();
  for (const Capacity& each : figures.capacities)
    capacity[each.method] = each.level ? Json(each.level->rate) : Json();
  return {{"budget_ms", load.budget_ms},
          {"duration_s", load.duration_s},
          {"levels", figures.levels},
          {"capacity", capacity}};
}

}  // namespace assay
