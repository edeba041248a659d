#include "harness/analysis/load_figures.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "harness/analysis/runs_in_memory_test.h"
#include "harness/record/arrivals.h"

namespace assay {
namespace {

constexpr double kServiceMs = 10;  // as run_answering has it for one case

// Takes the run through its levels on a server with one slot, by Lindley's recursion.
LoadFigures served_by_one_slot(LoadRecord plan, double client_limit = kMostRate) {
  Run run = run_answering({kRight});
  LoadRecord& load = run.record.load.emplace(std::move(plan));
  run.load_rows.texts = {kRight};
  const IndexedRun index(run);
  while (std::optional<LoadLevel> level = next_level(index, load_figures(index).levels)) {
    Arrivals arrivals(run.suite, level->rate, load.duration_s);
    auto& samples = run.load_rows.by_level.emplace_back();
    run.load_rows.first_errors.emplace_back();
    double free_at = 0;
    while (const std::optional<Arrival> arrival = arrivals.next()) {
      const double sent = arrival->due_ms + (level->rate > client_limit ? 6 : 0);
      free_at = std::max(free_at, sent) + kServiceMs;
      samples.push_back({.times = {.due_ms = arrival->due_ms, .sent_ms = sent},
                         .latency_ms = free_at - arrival->due_ms,
                         .is_correct = true});
    }
    load.levels.push_back({level->method, level->rate, kEndedByDuration, samples.size()});
  }
  return load_figures(index);
}

TEST(LoadFigures, TheArrivalsGiveTheMeanOfAnMD1Queue) {
  for (const LevelFigures& level : served_by_one_slot({.rates = {50, 80}, .duration_s = 2000}).levels) {
    const double busy = level.rate * kServiceMs / 1000;
    EXPECT_NEAR(level.latency_mean_ms.value_or(0) / (kServiceMs * (1 + (busy / (2 * (1 - busy))))), 1, 0.03);
    EXPECT_EQ(level.requests, level.rate * 2000);
    EXPECT_EQ(level.within_budget, std::nullopt);
  }
}

TEST(LoadFigures, TheSearchFindsTheCapacityWithinATenth) {
  // By Erlang's formula for M/D/1, 95% of requests wait under one service time at a load of 0.29, and under
  // four at 0.69.
  for (const auto& [budget_ms, capacity] : {std::pair(20.0, 28.7), std::pair(50.0, 69.3)}) {
    const LoadFigures figures = served_by_one_slot({.duration_s = 1000, .budget_ms = budget_ms});
    const Capacity& found = figures.capacities.at(0);
    EXPECT_THAT(found.level.value_or(LevelFigures()).rate,
                testing::AllOf(testing::Gt(capacity / 1.12), testing::Lt(capacity * 1.02)));
    EXPECT_TRUE(found.is_bounded);
    EXPECT_LE(figures.levels.size(), 6);
  }
}

TEST(LoadFigures, ABudgetThatNoRequestKeepsHasNoCapacityAfterOneLevel) {
  const LoadFigures figures = served_by_one_slot({.duration_s = 10, .budget_ms = 5});
  ASSERT_EQ(figures.levels.size(), 1);
  EXPECT_EQ(figures.levels[0].correct_per_s, 0);
  EXPECT_FALSE(figures.capacities.at(0).level);
}

TEST(LoadFigures, AClientsLimitIsNotTakenForTheServers) {
  const Capacity found = served_by_one_slot({.duration_s = 100, .budget_ms = 5000}, 60).capacities.at(0);
  EXPECT_THAT(found.level.value_or(LevelFigures()).rate, testing::AllOf(testing::Gt(54), testing::Le(60)));
  EXPECT_FALSE(found.is_bounded);
}

}  // namespace
}  // namespace assay
