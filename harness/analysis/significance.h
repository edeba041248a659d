// Tests of paired answers. Like the intervals, they come out the same on every platform.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace assay {

// The two-sided p-value of the exact McNemar test; 1 if no case changed. A large one does not show that the
// two sides are equivalent.
double mcnemar_p(std::size_t correct_to_wrong, std::size_t wrong_to_correct);

// Holm's step-down correction, in the order given.
std::vector<double> holm_adjusted(std::span<const double> p_values);

}  // namespace assay
