#include "harness/analysis/versus.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/analysis/case_pairing.h"
#include "harness/analysis/comparison_gate.h"
#include "harness/analysis/latencies.h"
#include "harness/analysis/significance.h"
#include "harness/analysis/unit_sums.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/suite/suite_file.h"

namespace assay {

namespace {

std::size_t count_failed(const RowRefs& rows) {
  return static_cast<std::size_t>(
      std::ranges::count_if(rows, [](const Row* row) { return row->error.has_value(); }));
}

// What a caller waited, with any retries. A failed request counts for no less than the other side's answer,
// so that neither failing fast nor timing out is a way to look quick.
double mean_wait_ms(const RowRefs& rows, const RowRefs& of_other_side) {
  const double least_for_a_failure = mean_of_sorted(sorted_latencies(of_other_side)).value_or(0);
  double sum = 0;
  for (const Row* row : rows) {
    sum += row->latency_ms ? *row->latency_ms + (row->server ? row->server->retry_ms : 0)
                           : std::max(row->elapsed_ms.value_or(0), least_for_a_failure);
  }
  return sum / static_cast<double>(rows.size());
}

}  // namespace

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
      const std::size_t failed_a = count_failed(rows_a);
      const std::size_t failed_b = count_failed(rows_b);
      if ((failed_a > 0) != (failed_b > 0)) ++(failed_a > 0 ? tally.only_a_failed : tally.only_b_failed);
      CaseTally& sums = tally.cases[item.a->id];
      sums.unit = index_a.unit_of(*item.a);
      if (failed_a < rows_a.size() || failed_b < rows_b.size())
        sums.latencies.push_back({mean_wait_ms(rows_a, rows_b), mean_wait_ms(rows_b, rows_a)});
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
  // The others say what a ratio of two single runs leaves out, and this one takes in.
  for (const Caveat caveat :
       {Caveat::kTokenLimit, Caveat::kCacheHits, Caveat::kUnevenCache, Caveat::kOtherHardware})
    ratio.figure.caveats.add(caveat, tally.caveats.has(caveat));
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
    const Caveats& caveats = methods_.at(method.method).caveats;
    if (caveats.has(Caveat::kFailures) || caveats.has(Caveat::kRetries))
      all.notes.push_back(method.method +
                          ": requests failed or were sent again, and the ratio counts their time");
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
    if (margins.slowdown && tally.only_b_failed > tally.only_a_failed &&
        mcnemar_p(tally.only_a_failed, tally.only_b_failed) < 0.05) {
      checked.failures.push_back(fmt::format(
          "{}: B is worse: it failed on a case that A answered {} times, and A on one that B did {} times",
          method.method, tally.only_b_failed, tally.only_a_failed));
    } else if (margins.slowdown) {
      add_result(method.method, judge_slowdown(ratio_of(method), *margins.slowdown), checked);
    }
    if (margins.accuracy_drop)
      add_result(method.method, judge_accuracy_drop(method.gains, *margins.accuracy_drop), checked);
  }
  return checked;
}

}  // namespace assay
