#include "harness/http/asked_wait.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

double seconds_asked(const HttpResponse& response) {
  constexpr std::time_t kNow = 784111777;  // Sun, 06 Nov 1994 08:49:37 GMT
  return asked_wait(response, kNow).value_or(Seconds(-1)).count();
}

TEST(AskedWait, IsReadInEachServersSpelling) {
  EXPECT_EQ(seconds_asked({.headers = {{"retry-after", "3"}}}), 3);
  EXPECT_EQ(seconds_asked({.headers = {{"retry-after", "1"}, {"retry-after-ms", "250"}}}), 0.25);
  EXPECT_EQ(seconds_asked({.headers = {{"retry-after", "Sun, 06 Nov 1994 08:49:44 GMT"}}}), 7);
  EXPECT_EQ(seconds_asked({.headers = {{"retry-after", "Sun, 06 Nov 1994 08:00:00 GMT"}}}), 0);
  EXPECT_EQ(seconds_asked({.headers = {{"ratelimit", R"("pages";r=9;t=200, "api"; r=0; t=55)"}}}), 56);
  EXPECT_EQ(seconds_asked({.body = R"([{"error": {"details": [{"retryDelay": "17s"}]}}])"}), 17);
}

TEST(AskedWait, IsAbsentWhereNoneCanBeRead) {
  EXPECT_EQ(seconds_asked({}), -1);
  EXPECT_EQ(seconds_asked({.headers = {{"retry-after", "soon"}}}), -1);
  EXPECT_EQ(seconds_asked({.headers = {{"ratelimit", R"("api";r=10;t=55)"}}}), -1);
}

}  // namespace
}  // namespace assay
