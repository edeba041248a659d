#include "harness/analysis/row_estimates.h"

#include <gtest/gtest.h>

#include "harness/analysis/comparison_json.h"
#include "harness/analysis/runs_in_memory_test.h"
#include "harness/base/random.h"

namespace assay {
namespace {

RowRefs rows_of(const Run& run) { return measured_rows(run.rows, "baseline"); }

Run mixed_run(int repeats) {
  return run_answering({kRight, kWrong, kRight, kOtherWrong, kRight, kRight, kWrong, kRight}, repeats);
}

Run steady_run(int repeats) {
  Run run = mixed_run(repeats);
  for (Row& row : run.rows) row.latency_ms = 2;
  return run;
}

TEST(RowEstimates, RepeatsAreNotIndependentCases) {
  const auto once = mixed_run(1);
  const auto often = mixed_run(64);
  EXPECT_EQ(estimate_answer_accuracy(rows_of(often)).value, 5.0 / 8);
  EXPECT_EQ(estimate_field_accuracy(rows_of(often)).value, 12.0 / 16);
  EXPECT_EQ(estimate_to_json(estimate_answer_accuracy(rows_of(often))),
            estimate_to_json(estimate_answer_accuracy(rows_of(once))));
  const Estimate ratio = estimate_speedup(rows_of(often), rows_of(steady_run(64)));
  EXPECT_EQ(ratio.value, 6.75);
  EXPECT_LT(ratio.low.value(), 6);
  EXPECT_EQ(ratio.low, estimate_speedup(rows_of(once), rows_of(steady_run(1))).low);
  EXPECT_FALSE(estimate_answer_accuracy(rows_of(run_answering({kRight, kWrong}, 64))).low);
}

TEST(RowEstimates, AfterAFailureTheSpeedUpIsStillTheSummarys) {
  auto baseline = mixed_run(1);
  auto method = steady_run(1);
  baseline.rows[0].latency_ms = 1000;
  fail_row(method.rows[0]);
  const Estimate estimate = estimate_speedup(rows_of(baseline), rows_of(method));
  EXPECT_EQ(estimate.value, 1098.0 / 8 / 2);
  EXPECT_GE(estimate.high, estimate.value);
}

TEST(RowEstimates, NothingDependsOnRowOrder) {
  Random random(3);
  auto a = mixed_run(5);
  auto b = mixed_run(5);
  for (Row& row : a.rows) row.latency_ms = static_cast<double>(1 + random.below(1'000'000)) / 7;
  const auto figures = [&] {
    Json json = Json::array({estimate_to_json(estimate_speedup(rows_of(a), rows_of(b))),
                             estimate_to_json(estimate_field_accuracy(rows_of(a)))});
    for (const SlowRow& slow : slow_rows(rows_of(a))) json.push_back(slow.factor);
    return json;
  };
  const Json before = figures();
  for (int trial = 0; trial < 20; ++trial) {
    random.shuffle(a.rows);
    random.shuffle(b.rows);
    EXPECT_EQ(figures(), before);
  }
}

TEST(SlowRows, ARowIsSlowForItsOwnCaseAndNotForBeingALongCase) {
  auto run = run_answering({kRight, kRight, kRight}, 3);
  for (Row& row : run.rows) row.latency_ms = row.case_id == "0" ? 0.1 : (row.case_id == "1" ? 10 : 5000);
  run.rows[3].latency_ms = 0.5;
  run.rows[4].latency_ms = 30;
  const std::vector<SlowRow> slow = slow_rows(rows_of(run));
  ASSERT_EQ(slow.size(), 1);
  EXPECT_EQ(slow[0].row, &run.rows[4]);
  EXPECT_EQ(slow[0].usual_ms, 10);
  EXPECT_EQ(slow[0].factor, 3);
}

}  // namespace
}  // namespace assay
