#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace assay {

// Pairs rows with columns so that the sum of their gains is the greatest, and gives each row its column. Only
// the longer side has any left over. `gains` holds one row after another.
std::vector<std::optional<std::size_t>> best_pairs(const std::vector<std::int64_t>& gains, std::size_t rows,
                                                   std::size_t columns);

}  // namespace assay
