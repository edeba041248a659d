// What the harness adds to a request, around a runner that does nothing.
#include <benchmark/benchmark.h>

#include "harness/base/stopwatch.h"
#include "harness/measure/requester.h"
#include "harness/record/run_writer.h"
#include "harness/suite/suite_file.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

class NullRoute final : public Route {
 public:
  RouteFacts start(const RouteNeeds& /*needs*/) override { return {}; }
  Outcome generate(const GenerateRequest& /*request*/) override {
    return {.tokens = {5, 6}, .finish_reason = "length"};
  }
  Outcome score(const ScoreRequest& request) override {
    return {.log_likelihoods = std::vector(request.candidates.size(), -1.2345678)};
  }
};

// `added_us` is all the time that no row's latency holds: sending and receiving, hashing the input, grading
// and writing the row. Through a process it includes both pipes and the runner's own reading and writing.
void request(benchmark::State& state, std::string_view method, bool through_process) {
  const TempFolder folder;
  const fs::path model = source_path("tests/fixtures/tiny-llama");
  const Suite suite = read_suite_file(source_path("suites/diagnostic.json"));
  const RouteSpec fake{
      .command = {executable_path().parent_path() / "fake-runner", folder.write("script.json", "{}")}};
  const std::unique_ptr<Route> route = through_process ? make_route(fake) : std::make_unique<NullRoute>();
  route->start({.model = ChosenModel{.folder = model}});
  RunRecord record{.name = "run"};
  RunWriter writer = RunWriter::create(folder.path(), record, suite);
  const ModelText text(model);
  const Methods methods = methods_of(suite);
  const Requester requester(suite, methods, {&text, route.get()});

  double prepare_ms = 0;
  double write_ms = 0;
  Row row;
  const Stopwatch stopwatch;
  for ([[maybe_unused]] auto iteration : state) {
    row = requester.ask({&suite.cases.front(), method}).row;
    const Stopwatch writing;
    writer.append(row);
    write_ms += writing.elapsed_ms();
    prepare_ms += row.prepare_ms;
  }
  const auto per_request = benchmark::Counter::kAvgIterations;
  state.counters["added_us"] = {1000 * (stopwatch.elapsed_ms() - prepare_ms), per_request};
  state.counters["of_which_row_us"] = {1000 * write_ms, per_request};
  state.counters["prepare_us"] = {1000 * prepare_ms, per_request};
  state.counters["prompt_tokens"] = static_cast<double>(row.prompt_tokens.value_or(0));
}
BENCHMARK_CAPTURE(request, baseline_in_process, "baseline", false)->UseRealTime();
BENCHMARK_CAPTURE(request, constrained_in_process, "constrained", false)->UseRealTime();
BENCHMARK_CAPTURE(request, baseline_through_pipes, "baseline", true)->UseRealTime();
BENCHMARK_CAPTURE(request, constrained_through_pipes, "constrained", true)->UseRealTime();

// The floor for any runner process: a line to `cat` and back, after as long a pause as preparing takes.
void bare_pipes(benchmark::State& state) {
  ChildProcess cat({.argv = {"cat"}});
  const std::string request = std::string(1500, '1') + '\n';
  std::string reply;
  double round_trip_ms = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (const Stopwatch pause; pause.elapsed_ms() < 0.6;) benchmark::ClobberMemory();
    const Stopwatch stopwatch;
    cat.write(request, Seconds(10));
    cat.read_line(reply, Seconds(10));
    round_trip_ms += stopwatch.elapsed_ms();
  }
  state.counters["added_us"] = {1000 * round_trip_ms, benchmark::Counter::kAvgIterations};
}
BENCHMARK(bare_pipes)->UseRealTime();

}  // namespace
}  // namespace assay
