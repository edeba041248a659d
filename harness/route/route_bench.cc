// What a server route adds to a loopback request, against bare libcurl with the same body.
#include <benchmark/benchmark.h>
#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "harness/base/stopwatch.h"
#include "harness/route/route.h"
#include "tests/support/http/loopback_server.h"

namespace assay {
namespace {

std::size_t discard(char* /*data*/, std::size_t /*one*/, std::size_t size, void* /*user*/) { return size; }

double median_us(std::vector<double> ms) {
  std::ranges::sort(ms);
  return 1000 * ms[ms.size() / 2];
}

// The two alternate, so a busy machine slows both. `added_us` is all of the route's work: writing the body,
// the request, reading 128 ids and masking. `added_in_latency_us` is the part that a row's latency holds.
void loopback_request(benchmark::State& state) {
  const std::string answer =
      dump_compact({{"content", "a"}, {"tokens", TokenIds(128, 12345)}, {"stop", true}});
  LoopbackServer server([&](const ServedRequest& /*request*/) { return ServedReply{.body = answer}; });
  const std::unique_ptr<Route> route =
      make_route({.kind = "llama.cpp", .server = ServerSpec{.url = server.url()}});
  route->start({});
  GenerateRequest request{.prompt = {.ids = TokenIds(state.range(0))}, .max_new_tokens = 128};
  std::iota(request.prompt.ids.begin(), request.prompt.ids.end(), 10000);
  if (const Outcome first = route->generate(request); first.failure) {
    state.SkipWithError(first.failure->message);
    return;
  }

  const std::string body = server.take_requests().back().body;
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> bare(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  curl_easy_setopt(bare.get(), CURLOPT_URL, (server.url() + "/completion").c_str());
  curl_easy_setopt(bare.get(), CURLOPT_NOPROXY, "*");
  curl_easy_setopt(bare.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(bare.get(), CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(bare.get(), CURLOPT_WRITEFUNCTION, discard);

  std::vector<double> bare_ms;
  std::vector<double> route_ms;
  std::vector<double> recorded_ms;
  for ([[maybe_unused]] auto iteration : state) {
    const Stopwatch bare_clock;
    if (curl_easy_perform(bare.get()) != CURLE_OK) {
      state.SkipWithError("the bare request failed");
      return;
    }
    bare_ms.push_back(bare_clock.elapsed_ms());
    const Stopwatch route_clock;
    recorded_ms.push_back(route->generate(request).inference_ms);
    route_ms.push_back(route_clock.elapsed_ms());
    server.take_requests();
  }
  state.counters["bare_us"] = median_us(bare_ms);
  state.counters["added_us"] = median_us(route_ms) - median_us(bare_ms);
  state.counters["added_in_latency_us"] = median_us(recorded_ms) - median_us(bare_ms);
}
BENCHMARK(loopback_request)->ArgName("prompt_tokens")->Arg(256)->Arg(8192)->Iterations(1000)->UseRealTime();

}  // namespace
}  // namespace assay
