#include "harness/analysis/method_stats.h"

#include <gtest/gtest.h>

#include "harness/analysis/fixed_json.h"
#include "harness/base/random.h"

namespace assay {
namespace {

Row timed(double latency, int correct = 0, int fields = 0) {
  Row row{.method = "m", .latency_ms = latency, .grade = {.correct_fields = correct, .field_count = fields}};
  if (fields > 0) row.grade.answer_correct = correct == fields;
  return row;
}

MethodStats stats_of(const std::vector<Row>& rows) { return method_stats(measured_rows(rows, "m")); }

TEST(MethodStats, NoOutlierIsDroppedAndOnlyWarmUpsAreLeftOut) {
  std::vector<Row> rows = {timed(1), timed(1000), timed(2), timed(3), timed(77)};
  rows.back().warmup = true;
  const MethodStats stats = stats_of(rows);
  EXPECT_EQ(stats.n, 4);
  EXPECT_EQ(stats.latency_mean_ms, 251.5);
  EXPECT_EQ(stats.latency_median_ms, 2.5);
  EXPECT_NEAR(stats.latency_p95_ms.value_or(0), 3 + (0.85 * 997), 1e-9);
}

TEST(MethodStats, FieldAccuracyIsPooledAndUngradedCasesAreLeftOut) {
  const MethodStats stats = stats_of({timed(1, 1, 1), timed(1, 3, 9), timed(1)});
  EXPECT_EQ(stats.field_accuracy, 0.4);
  EXPECT_EQ(stats.answer_accuracy, 0.5);
}

TEST(MethodStats, AStatisticOverNothingIsAbsent) {
  const MethodStats stats = stats_of({Row{.method = "m", .error = "no"}});
  EXPECT_EQ(stats.errors, 1);
  EXPECT_FALSE(stats.latency_mean_ms || stats.field_accuracy || speedup(stats, stats));
}

TEST(MethodStats, TheMeanDoesNotDependOnRowOrder) {
  Random random(1);
  std::vector<Row> rows;
  rows.reserve(1000);
  for (int i = 0; i < 1000; ++i) rows.push_back(timed(static_cast<double>(random.below(1'000'000'000)) / 7));
  const MethodStats before = stats_of(rows);
  random.shuffle(rows);
  EXPECT_EQ(stats_of(rows).latency_mean_ms, before.latency_mean_ms);
}

TEST(FixedJson, WritesSixDecimals) {
  EXPECT_EQ(dump_fixed(Json::parse(R"({"a": [1, 0.5, 1e-9], "b": {}})")),
            "{\n  \"a\": [\n    1,\n    0.500000,\n    0.000000\n  ],\n  \"b\": {}\n}");
}

}  // namespace
}  // namespace assay
