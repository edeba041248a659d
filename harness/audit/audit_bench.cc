// The audit of one run of 12,500 to 100,000 rows, half generated and half scored, and how its time grows.
#include <benchmark/benchmark.h>

#include "harness/audit/audit.h"
#include "harness/audit/long_run_test.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

void time_audit(benchmark::State& state, std::int64_t cases) {
  const std::int64_t rows = state.range(0);
  const TempFolder root;
  long_run::write_run(root.path(), static_cast<std::size_t>(cases), static_cast<int>(rows / (2 * cases)));
  for ([[maybe_unused]] const auto pass : state) {
    const AuditReport report = audit({.root = root.path()});
    if (!report.checked.failures.empty()) {
      state.SkipWithError(report.checked.failures.front());
      return;
    }
  }
  state.SetComplexityN(rows);
  state.SetItemsProcessed(state.iterations() * rows);
}

void audit_many_repeats(benchmark::State& state) { time_audit(state, 10); }
void audit_many_cases(benchmark::State& state) { time_audit(state, state.range(0) / 2); }

BENCHMARK(audit_many_repeats)
    ->ArgsProduct({{12'500, 25'000, 50'000, 100'000}})
    ->Iterations(3)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond)
    ->Complexity();
BENCHMARK(audit_many_cases)
    ->ArgsProduct({{12'500, 25'000, 50'000, 100'000}})
    ->Iterations(3)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond)
    ->Complexity();

}  // namespace
}  // namespace assay
