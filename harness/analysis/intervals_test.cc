#include "harness/analysis/intervals.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "harness/base/random.h"

namespace assay {
namespace {

using testing::HasSubstr;

double uniform(Random& random) { return (static_cast<double>(random.next() >> 11U) + 0.5) * 0x1p-53; }

// With a mean of 1.
double lognormal(Random& random, double sigma) {
  const double radius = std::sqrt(-2 * std::log(uniform(random)));
  return std::exp((sigma * radius * std::cos(2 * std::numbers::pi * uniform(random))) - (sigma * sigma / 2));
}

// Each shape's ratio of means is 3.
CasePair shared_size(Random& random) {
  const double size = lognormal(random, 0.8);
  return {size * lognormal(random, 0.1), 3 * size * lognormal(random, 0.1)};
}

CasePair one_side_skewed(Random& random) { return {lognormal(random, 0.1), 3 * lognormal(random, 1)}; }

CasePair both_exponential(Random& random) {
  return {-std::log(uniform(random)), -3 * std::log(uniform(random))};
}

// A quarter of the answers run on to the token limit.
CasePair two_humps(Random& random) {
  return {lognormal(random, 0.05), (uniform(random) < 0.25 ? 7.5 : 1.5) * lognormal(random, 0.2)};
}

template <typename Draw>
auto sample(Random& random, std::size_t count, const Draw& draw) {
  std::vector<decltype(draw(random))> cases(count);
  for (auto& item : cases) item = draw(random);
  return cases;
}

// Prints the share of intervals that hold `truth`; docs/what-has-been-run.md quotes these.
double coverage(const std::string& what, double truth, const std::function<Figure(Random&)>& estimate) {
  constexpr int kTrials = 1000;
  Random random(2024);
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Figure result = estimate(random);
    if (result.low.value() <= truth && truth <= result.high.value()) ++covered;
  }
  fmt::print("{}: {:.1f}%\n", what, 100.0 * covered / kTrials);
  return static_cast<double>(covered) / kTrials;
}

// Each of 8 labels is true in a fifth of the cases. A side finds a true one, and sees one that is not there,
// so often.
TEST(ShareDifferenceInterval, CoversTheTrueDifferenceOfTwoF1s) {
  const auto f1 = [](double finds, double invents) {
    return 2 * 0.2 * finds / (0.2 + (0.2 * finds) + (0.8 * invents));
  };
  const auto draw = [](Random& random) {
    ScorePair pair{{0, 0}, {0, 0}};
    for (int label = 0; label < 8; ++label) {
      const double is_true = uniform(random) < 0.2 ? 1 : 0;
      for (const auto& [side, finds, invents] :
           {std::tuple(&pair.a, 0.6, 0.1), std::tuple(&pair.b, 0.8, 0.05)}) {
        const double is_given = uniform(random) < (is_true == 1 ? finds : invents) ? 1 : 0;
        *side += {2 * is_true * is_given, is_true + is_given};
      }
    }
    return pair;
  };
  for (const std::size_t count : {10, 12, 40, 1001}) {
    EXPECT_GT(
        coverage(fmt::format("two F1s, {} cases", count), f1(0.8, 0.05) - f1(0.6, 0.1),
                 [&](Random& random) { return estimate_share_difference(sample(random, count, draw)); }),
        0.93);
  }
}

// One standard error of a simulated coverage is 0.7 points.
TEST(RatioInterval, CoversTheTrueRatioWhenLatenciesAreSkewed) {
  for (const auto& shape :
       {std::pair("shared size", &shared_size), std::pair("one side skewed", &one_side_skewed),
        std::pair("both exponential", &both_exponential), std::pair("two humps", &two_humps)}) {
    for (const std::size_t count : {10, 12, 40, 1001}) {
      const double covered =
          coverage(fmt::format("{}, {} cases", shape.first, count), 3,
                   [&](Random& random) { return estimate_ratio(sample(random, count, shape.second)); });
      EXPECT_GE(covered, 0.92);
      // Each end is the wider of two, so some shapes are covered more often than asked.
      EXPECT_LE(covered, 0.99);
    }
  }
}

TEST(AccuracyInterval, CoversTheTrueAccuracyNearItsEndsToo) {
  for (const double accuracy : {0.5, 0.8, 0.97}) {
    for (const std::size_t count : {12, 40, 1001}) {
      const auto draw = [&](Random& random) { return CaseScore{uniform(random) < accuracy ? 1.0 : 0.0}; };
      EXPECT_GE(coverage(fmt::format("accuracy {}, {} cases", accuracy, count), accuracy,
                         [&](Random& random) { return estimate_accuracy(sample(random, count, draw)); }),
                0.93);
    }
  }
}

TEST(AccuracyInterval, CoversTheTrueDifference) {
  const auto draw = [](Random& random) {
    const double chance = uniform(random);
    return CaseScore{(chance > 0.3 ? 1.0 : 0.0) - (chance < 0.05 || chance > 0.5 ? 1.0 : 0.0)};
  };
  for (const std::size_t count : {12, 40, 1001}) {
    EXPECT_GE(
        coverage(fmt::format("difference 0.15, {} cases", count), 0.15,
                 [&](Random& random) { return estimate_accuracy_difference(sample(random, count, draw)); }),
        0.93);
  }
}

TEST(AccuracyInterval, AllOrNoneHasSomeWidth) {
  for (const std::size_t count : {10, 12, 1000, 50'000}) {
    const Figure all = estimate_accuracy(std::vector(count, CaseScore{3, 3}));
    const Figure none = estimate_accuracy(std::vector(count, CaseScore{0, 3}));
    const Figure same = estimate_accuracy_difference(std::vector(count, CaseScore{0, 1}));
    // Wilson's interval reaches z² / (n + z²) from the end.
    const double wilson = 3.8415 / (static_cast<double>(count) + 3.8415);
    EXPECT_EQ(all.high, 1);
    EXPECT_EQ(none.low, 0);
    EXPECT_NEAR(1 - all.low.value(), wilson, 0.3 * wilson);
    EXPECT_NEAR(none.high.value(), wilson, 0.3 * wilson);
    EXPECT_NEAR(same.high.value(), wilson, 0.3 * wilson);
    EXPECT_NEAR(same.low.value(), -wilson, 0.3 * wilson);
  }
}

TEST(AccuracyInterval, IsCloseToWilsonsOnBothSidesOfTheSwitchToTheLimit) {
  for (const std::size_t count : {1000, 1001}) {
    std::vector<CaseScore> cases(count);
    std::fill_n(cases.begin(), 800, CaseScore{1});
    const Figure estimate = estimate_accuracy(cases);
    EXPECT_NEAR(estimate.low.value(), 0.7741, 0.003);
    EXPECT_NEAR(estimate.high.value(), 0.8236, 0.003);
  }
}

TEST(RatioInterval, IsARatioOfMeansAndNotAMeanOfRatios) {
  const Figure estimate = estimate_ratio({{1, 10}, {99, 90}});
  EXPECT_EQ(estimate.value, 1);
  EXPECT_FALSE(estimate.low || estimate.high);
  EXPECT_THAT(estimate.reason, HasSubstr("2 distinct cases are too few"));
}

TEST(RatioInterval, NothingAndZeroGiveAReason) {
  EXPECT_THAT(estimate_ratio({}).reason, HasSubstr("no case"));
  EXPECT_FALSE(estimate_ratio(std::vector(12, CasePair{0, 1})).value);
  EXPECT_FALSE(estimate_accuracy({}).value);
}

TEST(RatioInterval, PairingRemovesWhatTheSidesShare) {
  const Figure estimate = estimate_ratio({{1, 2},
                                          {10, 20},
                                          {100, 200},
                                          {1000, 2000},
                                          {7, 14},
                                          {3, 6},
                                          {30, 60},
                                          {300, 600},
                                          {5, 10},
                                          {50, 100}});
  EXPECT_NEAR(estimate.low.value(), 2, 1e-9);
  EXPECT_NEAR(estimate.high.value(), 2, 1e-9);
}

TEST(RatioInterval, OneOddCaseAmongEqualOnesLeavesItFinite) {
  std::vector cases(11, CasePair{1, 2});
  cases.push_back({1, 50});
  const Figure estimate = estimate_ratio(cases);
  EXPECT_EQ(estimate.value, 6);
  EXPECT_GT(estimate.low, 1);
  EXPECT_LE(estimate.high, 50);
}

TEST(RatioInterval, OrderChangesNoBitAndSwappedSidesGiveTheReciprocal) {
  Random random(7);
  for (const std::size_t count : {10, 12, 300, 2000}) {
    std::vector<CasePair> cases = sample(random, count, one_side_skewed);
    const Figure before = estimate_ratio(cases);
    random.shuffle(cases);
    EXPECT_EQ(estimate_ratio(cases).low, before.low);
    EXPECT_EQ(estimate_ratio(cases).high, before.high);
    for (CasePair& item : cases) std::swap(item.a, item.b);
    EXPECT_NEAR(estimate_ratio(cases).low.value() * before.high.value(), 1, 1e-9);
    EXPECT_NEAR(estimate_ratio(cases).high.value() * before.low.value(), 1, 1e-9);
  }
}

}  // namespace
}  // namespace assay
