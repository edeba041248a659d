// `assay load` against fake servers on loopback. It is linked into commands_bench.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <thread>

#include "harness/base/errors.h"
#include "harness/base/stopwatch.h"
#include "tests/support/http/fake_inference.h"
#include "tests/workspace.h"

namespace assay {
namespace {

struct Loaded {
  Json level;
  double peak_bytes = 0;
};

Loaded load_level(FakeInference& server, int rate, int seconds) {
  const Workspace here;
  server.tokens = here.tokens_for("  \"topic\": \"billing\",\n  \"urgent\": false\n}");
  here.write_json("route.json", {{"name", "fake"}, {"kind", "llama.cpp"}, {"url", server.server.url()}});
  const CommandResult result =
      run_command({{program("usage-meter"), "usage", program("assay"), "load", "suite.json", "--model",
                    "model", "--route", "route.json", "--methods", "baseline", "--json", "--rates",
                    std::to_string(rate), "--duration", std::to_string(seconds)},
                   {},
                   here.path()},
                  Seconds(600));
  if (result.status != 0) throw EnvironmentError("the run failed: {}", result.error_output);
  Loaded loaded{.level = Json::parse(result.output)["levels"][0]};
  double processor_s = 0;
  std::ifstream(here / "usage") >> processor_s >> loaded.peak_bytes;
  server.take_posts();
  return loaded;
}

// The server takes one request at a time. It spins through the last of its 20 ms, which a sleep would pass.
void load_against_md1(benchmark::State& state) {
  constexpr double kServiceMs = 20;
  const double busy = static_cast<double>(state.range(0)) / 100;
  FakeInference server(0, [](const ServedRequest& /*request*/, ServedReply& /*reply*/) {
    const Stopwatch serving;
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(kServiceMs - 1));
    while (serving.elapsed_ms() < kServiceMs) std::this_thread::yield();
  });
  for ([[maybe_unused]] auto iteration : state) {
    const Json level = load_level(server, static_cast<int>(std::lround(busy * 1000 / kServiceMs)), 90).level;
    state.counters["mean_over_formula"] =
        level["latency_mean_ms"].get<double>() / (kServiceMs * (1 + (busy / (2 * (1 - busy)))));
  }
}
BENCHMARK(load_against_md1)->ArgName("percent")->Arg(50)->Arg(80)->Iterations(1)->Unit(benchmark::kSecond);

void load_at_1000_a_second(benchmark::State& state) {
  FakeInference server;
  for ([[maybe_unused]] auto iteration : state) {
    const Loaded brief = load_level(server, 1000, 5);
    const Loaded long_one = load_level(server, 1000, 50);
    state.counters["completed_per_s"] = long_one.level["completed_per_s"].get<double>();
    state.counters["send_lag_p99_ms"] = long_one.level["send_lag_p99_ms"].get<double>();
    state.counters["peak_mib"] = brief.peak_bytes / (1U << 20U);
    state.counters["peak_at_10_times_as_long"] = long_one.peak_bytes / brief.peak_bytes;
  }
}
BENCHMARK(load_at_1000_a_second)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay
