#include "harness/route/http/retry.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

TEST(Retry, ReadsRetryAfterAsSecondsOrADateWithinBounds) {
  constexpr std::time_t kNow = 784111777;  // Sun, 06 Nov 1994 08:49:37 GMT
  EXPECT_EQ(wait_before_retry("3", 0, kNow).count(), 3);
  EXPECT_EQ(wait_before_retry("Sun, 06 Nov 1994 08:49:44 GMT", 0, kNow).count(), 7);
  EXPECT_EQ(wait_before_retry("Sun, 06 Nov 1994 08:00:00 GMT", 0, kNow).count(), 0);
  EXPECT_EQ(wait_before_retry("86400", 0, kNow).count(), 60);
  EXPECT_EQ(wait_before_retry("soon", 0, kNow).count(), 0.25);
  EXPECT_EQ(wait_before_retry("", 1, kNow).count(), 0.5);
}

}  // namespace
}  // namespace assay
