#include "harness/analysis/method_figures.h"

#include <gmock/gmock.h>

#include "harness/analysis/fixed_json.h"
#include "harness/analysis/runs_in_memory_test.h"
#include "harness/analysis/summary.h"

namespace assay {
namespace {

using testing::ElementsAre;

MethodFigures last_method(const Run& run) { return pooled_figures(IndexedRun(run)).back(); }

Run timed(const std::vector<double>& latencies) {
  Run run = run_answering(std::vector<std::string>(latencies.size(), kRight));
  for (std::size_t i = 0; i < latencies.size(); ++i) run.rows[i].latency_ms = latencies[i];
  return run;
}

// Twelve cases. Case i takes 10 + i ms under `baseline`, and 2 ms under `grammar`, whose rows come last.
Run two_methods(int repeats) {
  Run run = run_answering(
      {kRight, kWrong, kRight, kOtherWrong, kRight, kRight, kWrong, kRight, kRight, kRight, kWrong, kRight},
      repeats);
  run.suite.settings.methods = std::vector<std::string>{"baseline", "grammar"};
  for (Row row : std::vector(run.rows)) {
    row.method = "grammar";
    row.latency_ms = 2;
    run.rows.push_back(row);
  }
  return run;
}

TEST(MethodFigures, NoOutlierIsDroppedAndOnlyWarmUpsAreLeftOut) {
  auto run = timed({1, 1000, 2, 3, 77});
  run.rows.back().warmup = true;
  const MethodFigures figures = last_method(run);
  EXPECT_EQ(figures.n.value, 4);
  EXPECT_EQ(figures.latency_mean.value, 251.5);
  EXPECT_EQ(figures.latency_median.value, 2.5);
  EXPECT_NEAR(figures.latency_p95.value.value_or(0), 3 + (0.85 * 997), 1e-9);
  EXPECT_THAT(figures.raw_latencies_ms, ElementsAre(1, 2, 3, 1000));
}

TEST(MethodFigures, FieldAccuracyIsPooledAndUngradedCasesAreLeftOut) {
  auto run = run_answering({kRight, kOtherWrong, kWrong});
  run.suite.cases[0].expected = Json::object({{"x", 1}});
  run.suite.cases[2].expected = Json::object();
  const Grader grader(run.suite);
  for (std::size_t i = 0; i < 3; ++i) run.rows[i].grade = grader.grade(run.suite.cases[i], run.rows[i].text);
  const MethodFigures figures = last_method(run);
  EXPECT_EQ(figures.field_accuracy.value, 1.0 / 3);
  EXPECT_EQ(figures.answer_accuracy.value, 0.5);
  EXPECT_EQ(figures.graded.value, 2);
}

TEST(MethodFigures, AStatisticOverNothingIsAbsent) {
  auto run = two_methods(1);
  for (Row& row : run.rows) fail_row(row);
  for (Case& item : run.suite.cases) item.expected = Json::object();
  const MethodFigures figures = last_method(run);
  EXPECT_EQ(figures.errors.value, 12);
  EXPECT_FALSE(figures.latency_mean.value || figures.field_accuracy.value || figures.speedup.value);
}

TEST(MethodFigures, RepeatsAreNotIndependentCases) {
  const MethodFigures once = last_method(two_methods(1));
  const MethodFigures often = last_method(two_methods(64));
  EXPECT_EQ(often.answer_accuracy.value, 8.0 / 12);
  EXPECT_EQ(often.field_accuracy.value, 19.0 / 24);
  EXPECT_EQ(often.answer_accuracy.low.value(), once.answer_accuracy.low);
  EXPECT_EQ(often.answer_accuracy.high.value(), once.answer_accuracy.high);
  EXPECT_EQ(often.speedup.value, 7.75);
  EXPECT_LT(often.speedup.low.value(), 7);
  EXPECT_EQ(often.speedup.low, once.speedup.low);
  EXPECT_FALSE(last_method(run_answering({kRight, kWrong}, 64)).answer_accuracy.low);
}

TEST(MethodFigures, ACaseThatOneSideFailedLeavesBothSidesOfTheSpeedUp) {
  auto run = two_methods(1);
  run.rows[0].latency_ms = 1000;
  fail_row(run.rows[12]);
  const Figure speedup = last_method(run).speedup;
  EXPECT_EQ(speedup.value, 16.0 / 2);
  EXPECT_EQ(speedup.count, 11);
  EXPECT_THAT(speedup.caveats.codes(), ElementsAre("failures"));
}

TEST(MethodFigures, AMethodCutShortAtTheTokenLimitIsMarkedAsABaselineIs) {
  auto run = two_methods(1);
  EXPECT_TRUE(last_method(run).speedup.caveats.empty());
  run.rows.back().finish_reason = "length";
  EXPECT_THAT(last_method(run).speedup.caveats.codes(), ElementsAre("token-limit"));
}

TEST(MethodFigures, ACacheThatWasAskedForIsNoCaveat) {
  auto run = two_methods(1);
  run.rows.back().server = ServerExchange{.cached_tokens = 5};
  EXPECT_THAT(last_method(run).speedup.caveats.codes(), ElementsAre("cache-hits"));
  run.record.settings.prefix_cache = true;
  EXPECT_TRUE(last_method(run).speedup.caveats.empty());
}

TEST(MethodFigures, AnExampleGivesNothingAwayOfACaseWithMedia) {
  auto run = run_answering({kRight, kRight});
  for (Case& item : run.suite.cases) {
    item.examples = std::make_shared<const std::vector<Example>>(1, Example{item.context, item.expected});
  }
  run.suite.cases[1].media.emplace_back();
  EXPECT_EQ(last_method(run).own_examples.value, 1);
  EXPECT_EQ(last_method(run).graded.value, 1);
}

TEST(SlowRows, ARowIsSlowForItsOwnCaseAndNotForBeingALongCase) {
  auto run = run_answering({kRight, kRight, kRight}, 3);
  for (Row& row : run.rows) row.latency_ms = row.case_id == "0" ? 0.1 : (row.case_id == "1" ? 10 : 5000);
  run.rows[3].latency_ms = 0.5;
  run.rows[4].latency_ms = 30;
  const std::vector<SlowRow> slow = summarise(IndexedRun(run)).slow;
  ASSERT_EQ(slow.size(), 1);
  EXPECT_EQ(slow[0].row, &run.rows[4]);
  EXPECT_EQ(slow[0].usual_ms, 10);
  EXPECT_EQ(slow[0].factor, 3);
}

TEST(FixedJson, WritesSixDecimals) {
  EXPECT_EQ(dump_fixed(Json::parse(R"({"a": [1, 0.5, 1e-9], "b": {}})")),
            "{\n  \"a\": [\n    1,\n    0.500000,\n    0.000000\n  ],\n  \"b\": {}\n}");
}

}  // namespace
}  // namespace assay
