#include "harness/route/http/retry.h"

#include <gmock/gmock.h>

#include <vector>

namespace assay {
namespace {

using testing::ElementsAre;

std::vector<double> all_waits(int status, std::optional<Seconds> asked = std::nullopt) {
  Backoff backoff;
  std::vector<double> waits;
  while (const auto wait = backoff.next(setback_of(status), asked)) waits.push_back(wait->count());
  return waits;
}

TEST(Backoff, AFaultIsTriedTwiceMoreAndARefusalNever) {
  EXPECT_THAT(all_waits(503), ElementsAre(0.5, 1));
  EXPECT_THAT(all_waits(500, Seconds(86'400)), ElementsAre(60, 60));
  EXPECT_THAT(all_waits(400), ElementsAre());
}

TEST(Backoff, ALimitIsWaitedOutForOverAMinuteAndAtMostTwo) {
  EXPECT_THAT(all_waits(429), ElementsAre(0.5, 1, 2, 4, 8, 16, 32));
  EXPECT_THAT(all_waits(429, Seconds(60)), ElementsAre(60, 60));
  EXPECT_THAT(all_waits(529, Seconds(86'400)), ElementsAre());
  EXPECT_THAT(all_waits(429, Seconds(0)), ElementsAre(0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28));
}

}  // namespace
}  // namespace assay
