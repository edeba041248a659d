#include "harness/analysis/comparison_gate.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

using Failures = std::vector<std::string>;

void check_methods(const std::string& runs, const MethodComparison& methods, const Requirements& required,
                   Failures& failures) {
  const PairedCounts& counts = methods.counts;
  const auto fail = [&](std::size_t cases, std::string_view what) {
    if (cases == 0) return;
    failures.push_back(fmt::format("{}, {}: {} in {} of {}", runs, methods.method, what, cases,
                                   counted(counts.cases + methods.unmeasured, "case")));
  };
  if (required.same_tokens) {
    // A failed request is never token-equal, and has a line of its own.
    fail(counts.cases - counts.token_equal - counts.failed, "the tokens differ");
    fail(methods.later.other_tokens, "a later repeat has other tokens");
  }
  if (required.same_answers) {
    fail(counts.answer_changed, "the answer changed");
    fail(methods.later.other_answer, "a later repeat has another answer");
  }
  fail(counts.failed, "a request failed");
  fail(methods.later.failed, "a later repeat failed");
  fail(methods.unmeasured, "a side was never measured");
}

std::string runs_of(const RunComparison& comparison) {
  return comparison.within_run ? comparison.a : comparison.a + " against " + comparison.b;
}

}  // namespace

std::vector<std::string> uncovered_by(const RunComparison& comparison) {
  const std::string runs = runs_of(comparison);
  Failures failures;
  const auto fail_cases = [&](std::size_t cases, std::string_view side) {
    if (cases == 0) return;
    failures.push_back(
        fmt::format("{}: {} {} not checked, which only the {} run has; run the same cases on both sides",
                    runs, counted(cases, "case"), cases == 1 ? "was" : "were", side));
  };
  fail_cases(comparison.only_in_a, "first");
  fail_cases(comparison.only_in_b, "second");
  if (comparison.unfinished)
    failures.push_back(runs + ": a run is unfinished; assay run --resume continues it");
  if (comparison.unshared_methods.empty()) return failures;
  failures.push_back(fmt::format(
      "{}: not checked, since only one run measured it: {}; name the methods to check with --methods", runs,
      fmt::join(comparison.unshared_methods, ", ")));
  return failures;
}

void add_result(std::string_view subject, const GateResult& result, CheckResult& checked) {
  (result.kind == GateResult::Kind::kPassed ? checked.notes : checked.failures)
      .push_back(fmt::format("{}: {}", subject, result.message));
}

CheckResult check_accuracy_drop(std::span<const RunComparison> comparisons, double margin) {
  CheckResult checked;
  for (const RunComparison& comparison : comparisons) {
    std::ranges::move(uncovered_by(comparison), std::back_inserter(checked.failures));
    for (const MethodComparison& methods : comparison.methods) {
      add_result(fmt::format("{}, {}", runs_of(comparison), methods.method),
                 judge_accuracy_drop(methods.gains, margin), checked);
    }
  }
  return checked;
}

std::vector<std::string> check_requirements(std::span<const RunComparison> comparisons,
                                            const Requirements& required) {
  Failures failures;
  if (comparisons.empty()) failures.emplace_back("nothing was compared");
  for (const RunComparison& comparison : comparisons) {
    const std::string runs = runs_of(comparison);
    if (required.same_tokens && !comparison.prompt_differences.empty()) {
      throw InputError(
          "{}: --require tokens needs the same prompts, and these differ in their {}; --require answers "
          "takes them",
          runs, in_words(comparison.prompt_differences, "and"));
    }
    if (comparison.refusal) failures.push_back(*comparison.refusal);
    for (const MethodComparison& methods : comparison.methods)
      check_methods(runs, methods, required, failures);
    std::ranges::move(uncovered_by(comparison), std::back_inserter(failures));
  }
  return failures;
}

}  // namespace assay
