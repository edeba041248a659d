#include "harness/analysis/significance.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

// Twice the binomial tail, from exact fractions.
TEST(McNemar, IsTheExactTwoSidedBinomialTest) {
  EXPECT_DOUBLE_EQ(mcnemar_p(0, 6), 2.0 / 64);
  EXPECT_DOUBLE_EQ(mcnemar_p(1, 9), 22.0 / 1024);
  EXPECT_DOUBLE_EQ(mcnemar_p(12, 3), 1152.0 / 32768);
  EXPECT_EQ(mcnemar_p(3, 12), mcnemar_p(12, 3));
}

TEST(McNemar, IsNeverAboveOne) {
  EXPECT_EQ(mcnemar_p(0, 0), 1);
  EXPECT_EQ(mcnemar_p(0, 1), 1);
  EXPECT_EQ(mcnemar_p(7, 7), 1);
  EXPECT_EQ(mcnemar_p(8, 7), 1);
}

TEST(McNemar, LargeCountsDoNotOverflow) {
  EXPECT_NEAR(mcnemar_p(59, 121) / 4.434449263755176e-06, 1, 1e-12);
  EXPECT_NEAR(mcnemar_p(4900, 5100) / 0.04658552770494739, 1, 1e-12);
  EXPECT_NEAR(mcnemar_p(0, 900) / 0x1p-899, 1, 1e-12);
  EXPECT_EQ(mcnemar_p(0, 1'000'000), 0);
}

TEST(Holm, StepsDownAndNeverReversesTheOrder) {
  EXPECT_THAT(holm_adjusted(std::vector{0.01, 0.04, 0.03, 0.005}),
              ElementsAre(DoubleEq(0.03), DoubleEq(0.06), DoubleEq(0.06), DoubleEq(0.02)));
  EXPECT_THAT(holm_adjusted(std::vector{0.6, 0.7, 0.1}), ElementsAre(1, 1, DoubleEq(0.3)));
  EXPECT_THAT(holm_adjusted(std::vector{0.25, 0.25}), ElementsAre(0.5, 0.5));
  EXPECT_THAT(holm_adjusted({}), ElementsAre());
}

}  // namespace
}  // namespace assay
