#include "harness/base/random.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

// SplitMix64's usual test vector, for the seed 1234567.
TEST(Random, IsSplitMix64) {
  Random random(1234567);
  for (const std::uint64_t expected : {6457827717110365317ULL, 3203168211198807973ULL, 9817491932198370423ULL,
                                       4593380528125082431ULL, 16408922859458223821ULL}) {
    EXPECT_EQ(random.next(), expected);
  }
}

// As fractions of 2^64, the draws above are 0.3501, 0.1736, 0.5322, 0.2490 and 0.8895.
TEST(Random, BelowScalesAndTakesNoRemainder) {
  Random random(1234567);
  for (const std::uint64_t expected : {350U, 173U, 532U, 249U, 889U}) EXPECT_EQ(random.below(1000), expected);
}

// Those fractions swap item 4 with 1, 3 with 0, 2 with 1 and 1 with 0. Fewer than two items take no draw.
TEST(Random, AShuffleIsTheSameEverywhere) {
  Random random(1234567);
  std::vector<int> items;
  random.shuffle(items);
  items = {0};
  random.shuffle(items);
  items = {0, 1, 2, 3, 4};
  random.shuffle(items);
  EXPECT_THAT(items, testing::ElementsAre(2, 3, 4, 0, 1));
}

}  // namespace
}  // namespace assay
