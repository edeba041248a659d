#include "harness/analysis/significance.h"

#include <algorithm>
#include <numeric>

namespace assay {

double mcnemar_p(std::size_t correct_to_wrong, std::size_t wrong_to_correct) {
  const std::size_t changed = correct_to_wrong + wrong_to_correct;
  const std::size_t fewer = std::min(correct_to_wrong, wrong_to_correct);
  if (fewer == changed / 2) return 1;
  // Binomial coefficients relative to the middle one: neither they nor 2^changed would fit in a double.
  double weight = 1;
  double half = changed % 2 == 0 ? 0.5 : 1;
  double tail = 0;
  for (std::size_t k = changed / 2; k > 0 && weight > 1e-300; --k) {
    weight = weight * static_cast<double>(k) / static_cast<double>(changed - k + 1);  // now that of k - 1
    half += weight;
    if (k - 1 <= fewer) tail += weight;
  }
  return tail / half;
}

std::vector<double> holm_adjusted(std::span<const double> p_values) {
  std::vector<std::size_t> ascending(p_values.size());
  std::iota(ascending.begin(), ascending.end(), 0);  // NOLINT(modernize-use-ranges): that is C++23
  std::ranges::sort(ascending, {}, [&](std::size_t index) { return p_values[index]; });
  std::vector<double> adjusted(p_values.size());
  double largest = 0;
  std::size_t remaining = p_values.size();
  for (const std::size_t index : ascending) {
    largest = std::max(largest, static_cast<double>(remaining--) * p_values[index]);
    adjusted[index] = std::min(largest, 1.0);
  }
  return adjusted;
}

}  // namespace assay
