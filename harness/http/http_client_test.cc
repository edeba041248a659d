#include "harness/http/http_client.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <future>
#include <stdexcept>
#include <thread>

#include "tests/support/http/loopback_server.h"
#include "tests/support/own_process.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using namespace std::chrono_literals;

ServedReply echo(const ServedRequest& request) {
  return {.headers = {{"X-Method", request.method}}, .body = request.body};
}

auto fails_as(HttpError::Kind kind) {
  return testing::Throws<HttpError>(testing::Property(&HttpError::kind, kind));
}

TEST(HttpClient, OneConnectionServesManyRequestsAndNoSettingCarriesOver) {
  LoopbackServer server(echo);
  HttpClient client;
  const std::string body("a\0b", 3);
  EXPECT_EQ(
      client.send({.method = "POST", .url = server.url(), .headers = {{"X-Once", "1"}}, .body = body}).body,
      body);
  EXPECT_EQ(client.send({.method = "HEAD", .url = server.url()}).header("x-method"), "HEAD");
  EXPECT_EQ(client.send({.url = server.url(), .silence_timeout = 1.5e18s}).header("x-method"), "GET");
  const std::vector<ServedRequest> requests = server.take_requests();
  EXPECT_TRUE(requests.at(0).headers.contains("x-once"));
  EXPECT_FALSE(requests.at(2).headers.contains("x-once"));
  EXPECT_EQ(requests.at(0).client_port, requests.at(2).client_port);
}

TEST(HttpClient, TheSinkSeesBytesBeforeTheReplyEnds) {
  std::promise<void> seen;
  const LoopbackServer server([&](const ServedRequest&) {
    return ServedReply{.stream = [&](const ServedReply::Send& send) {
      send("first ");
      if (seen.get_future().wait_for(60s) == std::future_status::ready) send("second");
    }};
  });
  std::string text;
  HttpClient().send({.url = server.url()}, [&](const HttpResponse&, std::string_view bytes) {
    if (text.empty()) seen.set_value();
    text += bytes;
  });
  EXPECT_EQ(text, "first second");
}

TEST(HttpClient, AnErrorBodyStaysOutOfTheSinkAndASinkMayThrow) {
  const LoopbackServer server([](const ServedRequest& request) {
    return ServedReply{.status = request.target == "/bad" ? 500 : 200, .body = "text"};
  });
  const auto refuse = [](const HttpResponse&, std::string_view) { throw std::length_error("enough"); };
  HttpClient client;
  EXPECT_THAT([&] { client.send({.url = server.url()}, refuse); }, throws<std::length_error>("enough"));
  EXPECT_EQ(client.send({.url = server.url() + "/bad"}, refuse).body, "text");
}

TEST(HttpClient, ASilentServerAndATricklingOneBothTimeOut) {
  const LoopbackServer server([](const ServedRequest& request) {
    return ServedReply{
        .stream = [piece = request.target == "/silent" ? "" : "x"](const ServedReply::Send& send) {
          for (int count = 0; count < 6000 && send(piece); ++count) std::this_thread::sleep_for(10ms);
        }};
  });
  HttpClient client;
  EXPECT_THAT([&] { client.send({.url = server.url() + "/silent", .silence_timeout = 100ms}); },
              fails_as(HttpError::Kind::kTimedOut));
  EXPECT_THAT([&] { client.send({.url = server.url(), .total_timeout = 100ms}); },
              fails_as(HttpError::Kind::kTimedOut));
}

TEST(HttpClient, AClosedPortIsUnreachableAndOnlyHttpIsSpoken) {
  const std::string closed = LoopbackServer(echo).url();
  HttpClient client;
  EXPECT_THAT([&] { client.send({.url = closed}); }, fails_as(HttpError::Kind::kUnreachable));
  EXPECT_THAT([&] { client.send({.url = "file:///dev/null"}); }, fails_as(HttpError::Kind::kMisconfigured));
  EXPECT_THAT([&] { client.send({.url = closed, .headers = {{"X-Key", "a\nb: c"}}}); },
              throws<InputError>("X-Key"));
}

TEST(HttpClient, AProxyIsUsedButNeverForLoopback) {
  in_own_process([] {
    LoopbackServer proxy(echo);
    LoopbackServer server(echo);
    // NOLINTBEGIN(concurrency-mt-unsafe)
    for (const char* name : {"http_proxy", "no_proxy", "NO_PROXY"}) ::unsetenv(name);
    ::setenv("HTTP_PROXY", proxy.url().c_str(), 1);
    // NOLINTEND(concurrency-mt-unsafe)
    HttpClient client;
    client.send({.url = "http://hub.invalid/x"});
    client.send({.url = server.url()});
    EXPECT_THAT(proxy.take_requests(),
                testing::ElementsAre(testing::Field(&ServedRequest::target, "http://hub.invalid/x")));
    EXPECT_EQ(server.take_requests().size(), 1U);
  });
}

}  // namespace
}  // namespace assay
