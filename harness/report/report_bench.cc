// A report on one run of 100,000 rows, and on many runs, from its folder to the page's bytes, audit included.
#include <benchmark/benchmark.h>

#include <vector>

#include "harness/audit/long_run_test.h"
#include "harness/report/html.h"
#include "harness/report/report.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

constexpr std::int64_t kRows = 100'000;

void report_on(benchmark::State& state, std::int64_t run_count, std::int64_t cases, std::int64_t repeats) {
  const TempFolder root;
  std::vector<fs::path> folders;
  folders.reserve(run_count);
  for (std::int64_t i = 0; i < run_count; ++i) {
    folders.push_back(long_run::write_run(root / std::to_string(i), static_cast<std::size_t>(cases),
                                          static_cast<int>(repeats)));
  }
  for ([[maybe_unused]] const auto pass : state) {
    const std::vector<AuditedRun> runs = read_audited_runs(folders, std::nullopt);
    const Page page = report_page(runs);
    if (page.audit_failed) {
      state.SkipWithError(runs.front().checked.failures.front());
      return;
    }
    state.counters["page_MB"] = static_cast<double>(to_html(page).size()) / 1e6;
  }
  state.SetItemsProcessed(state.iterations() * run_count * cases * 2 * repeats);
}

void report_on_cases(benchmark::State& state) {
  report_on(state, 1, state.range(0), kRows / (2 * state.range(0)));
}
void report_on_runs(benchmark::State& state) { report_on(state, state.range(0), 100, 3); }

BENCHMARK(report_on_runs)
    ->Arg(10)
    ->Arg(100)
    ->Arg(200)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);
BENCHMARK(report_on_cases)
    ->Arg(10)
    ->Arg(1000)
    ->Arg(50'000)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace assay
