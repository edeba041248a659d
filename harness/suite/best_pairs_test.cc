#include "harness/suite/best_pairs.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/base/random.h"

namespace assay {
namespace {

std::int64_t best_by_trying_all(const std::vector<std::int64_t>& gains, std::size_t rows,
                                std::size_t columns) {
  std::vector<std::size_t> order(std::max(rows, columns));
  std::iota(order.begin(), order.end(), 0);
  std::int64_t best = 0;
  for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
    std::int64_t sum = 0;
    for (std::size_t row = 0; row < rows; ++row)
      sum += order[row] < columns ? gains[(row * columns) + order[row]] : 0;
    best = std::max(best, sum);
  }
  return best;
}

TEST(BestPairs, GainAsMuchAsTheBestOfAllPairings) {
  Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t rows = random.below(7);
    const std::size_t columns = random.below(7);
    std::vector<std::int64_t> gains(rows * columns);
    for (std::int64_t& gain : gains) gain = static_cast<std::int64_t>(random.below(trial % 2 == 0 ? 3 : 50));
    const auto partners = best_pairs(gains, rows, columns);
    std::set<std::size_t> taken;
    std::int64_t sum = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::optional<std::size_t> column = partners[row];
      if (!column) continue;
      taken.insert(*column);
      sum += gains[(row * columns) + *column];
    }
    ASSERT_EQ(taken.size(), std::min(rows, columns));
    ASSERT_EQ(sum, best_by_trying_all(gains, rows, columns)) << trial;
  }
}

}  // namespace
}  // namespace assay
