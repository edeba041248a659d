// 95% intervals by a bootstrap over cases; docs/statistics.md describes them. Published tables are recomputed
// byte for byte, so everything here uses only + - * / and sqrt, in an order that the input's does not change.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/analysis/figure.h"

namespace assay {

// Fewer cases too often miss a slow kind altogether, and no interval can allow for that.
inline constexpr std::size_t kFewestCasesForInterval = 10;
// With more cases the bootstrap gives way to its large-sample limit, which bounds the cost.
inline constexpr std::size_t kMostCasesToResample = 1000;

// Both at 97.5%. Student's is within 0.001 from four degrees of freedom on, and within 0.04 from two.
inline constexpr double kNormalQuantile = 1.959963984540054;
double student_quantile(double degrees);

// One case on two sides, each a mean over its repeats.
struct CasePair {
  double a = 0;
  double b = 0;

  void operator+=(const CasePair& more) { *this = {a + more.a, b + more.b}; }
};

// One case's right answers, or fields, over all its repeats. `whole` is positive.
struct CaseScore {
  double right = 0;
  double whole = 1;

  void operator+=(const CaseScore& more) { *this = {right + more.right, whole + more.whole}; }
};

// One case on two sides. Either `whole` may be zero.
struct ScorePair {
  CaseScore a;
  CaseScore b;
};

// Each entry must be independent of the others, so equal cases come as their sum. The count is the caller's
// to set.

// The mean of b over the mean of a, for latencies.
Figure estimate_ratio(std::vector<CasePair> cases);

// The sum of `right` over the sum of `whole`.
Figure estimate_accuracy(std::vector<CaseScore> cases);

// The same, where `right` is one side's less the other's. An interval around 0 is no proof of equivalence.
Figure estimate_accuracy_difference(std::vector<CaseScore> differences);

// b's share less a's, where the sides' wholes differ, as they do for F1.
Figure estimate_share_difference(std::vector<ScorePair> cases);

}  // namespace assay
