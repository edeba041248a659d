#include "harness/analysis/comparison_gate.h"

#include <fmt/format.h>

#include "harness/base/strings.h"

namespace assay {
namespace {

void check_methods(const std::string& runs, const MethodComparison& methods, const Requirements& required,
                   GateResult& result) {
  const PairedCounts& counts = methods.counts;
  const auto fail = [&](std::size_t cases, std::string_view what, std::size_t among) {
    if (cases == 0) return;
    result.failures.push_back(
        fmt::format("{}, {}: {} in {} of {}", runs, methods.method, what, cases, counted(among, "case")));
  };
  // A failed request is never token-equal, and has a line of its own.
  if (required.same_tokens)
    fail(counts.cases - counts.token_equal - counts.failed, "the tokens differ", counts.cases);
  if (required.same_answers) fail(counts.answer_changed, "the answer changed", counts.cases);
  fail(counts.failed, "a request failed", counts.cases);
  fail(methods.unmeasured, "a side was never measured", counts.cases + methods.unmeasured);
  if (!methods.unstable_a.empty() || !methods.unstable_b.empty()) {
    result.notes.push_back(fmt::format(
        "{}, {}: repeats disagree within a run, and only the first is compared", runs, methods.method));
  }
}

}  // namespace

GateResult check_requirements(std::span<const RunComparison> comparisons, const Requirements& required) {
  GateResult result;
  if (comparisons.empty()) result.failures.emplace_back("nothing was compared");
  for (const RunComparison& comparison : comparisons) {
    const std::string runs = comparison.within_run ? comparison.a : comparison.a + " against " + comparison.b;
    if (comparison.refusal) result.failures.push_back(*comparison.refusal);
    for (const MethodComparison& methods : comparison.methods) check_methods(runs, methods, required, result);
    if (const std::size_t unshared = comparison.only_in_a + comparison.only_in_b; unshared > 0) {
      result.notes.push_back(
          fmt::format("{}: not checked: {} that only one run has", runs, counted(unshared, "case")));
    }
  }
  return result;
}

}  // namespace assay
