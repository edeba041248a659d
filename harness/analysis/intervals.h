// 95% intervals by a bootstrap over cases; docs/statistics.md specifies them. Published tables are recomputed
// byte for byte, so everything here uses only + - * / and sqrt, in an order that the input's does not change.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace assay {

inline constexpr std::size_t kFewestCasesForInterval = 5;
// With more cases the bootstrap gives way to its large-sample limit, which bounds the cost.
inline constexpr std::size_t kMostCasesToResample = 1000;

// `low` and `high` come together, and enclose `value`.
struct Estimate {
  std::optional<double> value;
  std::optional<double> low;
  std::optional<double> high;
  std::string reason;  // why there is no interval, or no value; otherwise empty
};

// One case on two sides, each a mean over its repeats.
struct CasePair {
  double a = 0;
  double b = 0;
};

// One case's right answers, or fields, over all its repeats. `whole` is positive.
struct CaseScore {
  double right = 0;
  double whole = 1;
};

// The mean of b over the mean of a, for latencies.
Estimate estimate_ratio(std::vector<CasePair> cases);

// The sum of `right` over the sum of `whole`.
Estimate estimate_accuracy(std::vector<CaseScore> cases);

// The mean of b - a, for accuracies from 0 to 1. An interval around 0 is no proof of equivalence.
Estimate estimate_accuracy_difference(const std::vector<CasePair>& cases);

}  // namespace assay
