#include "harness/analysis/versus.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/analysis/case_pairing.h"
#include "harness/analysis/comparison_gate.h"
#include "harness/analysis/latencies.h"
#include "harness/analysis/unit_sums.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/suite/suite_file.h"

namespace assay {

void VersusTally::add_round(const NamedRun& a, const NamedRun& b) {
  RunComparison pair = compare_pair(a, b);
  if (pair.refusal) throw InputError("{}", *pair.refusal);
  const std::string questions = fmt::format("{} {} {}", questions_sha256(a.run->suite),
                                            questions_sha256(b.run->suite), pair.methods.size());
  if (rounds_ > 0 && questions != questions_)
    throw InputError("the suite or its methods changed after the first round; start again");
  questions_ = questions;

  const IndexedRun index_a(*a.run);
  const IndexedRun index_b(*b.run);
  const CasePairing pairing = pair_cases(a, b);
  for (const MethodComparison& method : pair.methods) {
    MethodTally& tally = methods_[method.method];
    tally.caveats.add(method.latency.figure.caveats);
    tally.gains.resize(method.gains.size(), {0, 0});
    for (std::size_t i = 0; i < method.gains.size(); ++i) tally.gains[i] += method.gains[i];
    for (const SharedCase& item : pairing.shared) {
      const RowRefs& rows_a = index_a.rows(method.method_a, *item.a);
      const RowRefs& rows_b = index_b.rows(method.method_b, *item.b);
      const std::vector<double> of_a = sorted_latencies(rows_a);
      const std::vector<double> of_b = sorted_latencies(rows_b);
      tally.failures_of_a += rows_a.size() - of_a.size();
      tally.failures_of_b += rows_b.size() - of_b.size();
      CaseTally& sums = tally.cases[item.a->id];
      sums.unit = index_a.unit_of(*item.a);
      if (const auto mean_a = mean_of_sorted(of_a), mean_b = mean_of_sorted(of_b); mean_a && mean_b)
        sums.latencies.push_back({*mean_a, *mean_b});
    }
  }
  if (rounds_++ == 0) first_ = std::move(pair);
}

RoundsRatio VersusTally::ratio_of(const MethodComparison& first) const {
  if (!first.latency.figure.value) return {.figure = first.latency.figure};
  const MethodTally& tally = methods_.at(first.method);
  RoundLatencies latencies;
  for (std::size_t round = 0; round < rounds_; ++round) {
    UnitSums<CasePair> units;
    for (const auto& [id, item] : tally.cases) {
      if (item.latencies.size() == rounds_) units.add(item.unit, item.latencies[round]);
    }
    latencies.push_back(units.take());
  }
  RoundsRatio ratio = estimate_over_rounds(latencies);
  // The rounds are there to take in what separate runs leave out.
  for (const CaveatSpec& spec : kCaveats)
    ratio.figure.caveats.add(spec.caveat,
                             tally.caveats.has(spec.caveat) && spec.caveat != Caveat::kSeparateRuns);
  return ratio;
}

bool VersusTally::has_enough_rounds(double margin) const {
  return std::ranges::all_of(first_.methods, [&](const MethodComparison& method) {
    return assay::has_enough_rounds(ratio_of(method).noise, margin);
  });
}

RunComparison VersusTally::comparison() const {
  RunComparison all = first_;
  for (MethodComparison& method : all.methods) {
    method.latency = {.figure = ratio_of(method).figure};
    method.gains = methods_.at(method.method).gains;
    method.accuracy_difference = estimate_accuracy_difference(method.gains);
  }
  return all;
}

CheckResult VersusTally::check(const Margins& margins) const {
  CheckResult checked;
  if (!margins.slowdown && !margins.accuracy_drop) return checked;
  const RunComparison all = comparison();
  checked.failures = uncovered_by(all);
  for (const MethodComparison& method : all.methods) {
    const MethodTally& tally = methods_.at(method.method);
    // A request that timed out has no latency, and would be the slowest.
    if (margins.slowdown && tally.failures_of_b > tally.failures_of_a) {
      checked.failures.push_back(fmt::format("{}: B is worse: {} failed, against {} of A's", method.method,
                                             counted(tally.failures_of_b, "request"), tally.failures_of_a));
    } else if (margins.slowdown) {
      add_result(method.method, judge_slowdown(ratio_of(method), *margins.slowdown), checked);
    }
    if (margins.accuracy_drop)
      add_result(method.method, judge_accuracy_drop(method.gains, *margins.accuracy_drop), checked);
  }
  return checked;
}

}  // namespace assay
