#include "harness/golden/explain.h"

#include <gmock/gmock.h>

#include <vector>

namespace assay {
namespace {

// Three steps that choose the token 7, through the input and three layers.
Sequence steady() {
  const TraceStep step{.best = {{7, 5.0}, {8, 4.0}, {9, 1.0}},
                       .layers = std::vector<Fingerprint>(4, {2.0, 0.5, -0.5, 1.0, 0.0})};
  return {{7, 7, 7}, {step, step, step}};
}

Sequence choosing(std::size_t index, const std::vector<TokenLogit>& best) {
  Sequence sequence = steady();
  sequence.steps[index].best = best;
  sequence.tokens[index] = best.front().token;
  return sequence;
}

Contest contest(const Sequence& expected, const Sequence& found, const char* dtype) {
  const Explanation explanation = explain(expected, found, Rounding(dtype));
  EXPECT_TRUE(explanation.contest);
  return explanation.contest.value_or(Contest());
}

TEST(Explain, ASequenceThatEndsEarlyDiffersWhereItEnds) {
  EXPECT_EQ(first_difference({1, 2, 3}, {1, 2}), 2);
  EXPECT_EQ(first_difference({1, 2}, {1, 2}), std::nullopt);
}

TEST(Explain, ATieIsNearOnlyIfBothSidesWereClose) {
  const Sequence close = choosing(1, {{7, 5.0}, {8, 4.9995}, {9, 1.0}});
  EXPECT_TRUE(contest(close, choosing(1, {{8, 5.0001}, {7, 5.0}, {9, 1.0}}), "float32").near_tie);
  const Contest broken = contest(close, choosing(1, {{8, 8.0}, {7, 5.0}, {9, 1.0}}), "float32");
  EXPECT_FALSE(broken.near_tie);
  EXPECT_EQ(broken.margin, 3.0);
  EXPECT_EQ(broken.found.expected_logit, 4.9995);
  EXPECT_EQ(broken.found.found_logit, 8.0);
}

TEST(Explain, WhatIsFirmInFloat32IsANearTieInBfloat16) {
  const Sequence a = choosing(0, {{7, 5.125}, {8, 5.0}});
  const Sequence b = choosing(0, {{8, 5.125}, {7, 5.0}});
  EXPECT_FALSE(contest(a, b, "float32").near_tie);
  EXPECT_TRUE(contest(a, b, "bfloat16").near_tie);
}

TEST(Explain, ATokenThatRoundingPushesOutOfTheBestIsANearTieUnlessALayerDeparts) {
  const Sequence expected = choosing(0, {{7, 5.0}, {8, 4.9375}});
  Sequence found = choosing(0, {{8, 5.0}, {3, 4.9375}});
  EXPECT_EQ(contest(expected, found, "bfloat16").expected.found_logit, std::nullopt);
  EXPECT_TRUE(contest(expected, found, "bfloat16").near_tie);
  EXPECT_FALSE(contest(expected, choosing(0, {{4, 5.0}, {3, 5.0}}), "bfloat16").near_tie);
  EXPECT_FALSE(contest(expected, choosing(0, {{8, 9.0}, {3, 9.0}}), "bfloat16").near_tie);
  found.steps[0].layers[1][1] += 2;
  EXPECT_FALSE(contest(expected, found, "bfloat16").near_tie);
}

TEST(Explain, StepsAfterTheFirstDifferenceBlameNoLayer) {
  Sequence found = choosing(1, {{8, 5.0}, {7, 4.0}});
  found.steps[2].layers[0][1] += 1;
  EXPECT_FALSE(explain(steady(), found, Rounding("float32")).departure);
}

TEST(Explain, TheLowestLayerIsNamedThoughAHigherOneShowsSooner) {
  Sequence found = steady();
  found.steps[0].layers[3][1] += 1;
  found.steps[2].layers[2][4] += 0.02;
  const Departure departure = explain(steady(), found, Rounding("float32")).departure.value_or(Departure());
  EXPECT_EQ(departure.layer, 1);
  EXPECT_EQ(departure.step, 2);
  EXPECT_DOUBLE_EQ(departure.distance, 0.01);
}

TEST(Explain, AWrongScaleOfTheEmbeddingsShowsAtTheInput) {
  Sequence found = steady();
  found.steps[0].layers[0][0] = 4;
  const Departure departure =
      explain(steady(), found, Rounding("bfloat16")).departure.value_or(Departure{.layer = 9});
  EXPECT_EQ(departure.layer, std::nullopt);
  EXPECT_EQ(departure.distance, 0.5);
}

TEST(Explain, ModelsOfOtherDepthsAreNotComparedLayerByLayer) {
  Sequence found = steady();
  for (TraceStep& step : found.steps) step.layers.pop_back();
  EXPECT_FALSE(explain(steady(), found, Rounding("float32")).same_depth);
}

}  // namespace
}  // namespace assay
