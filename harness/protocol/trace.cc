#include "harness/protocol/trace.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/base/random.h"

namespace assay {

Fingerprint fingerprint_of(std::span<const float> states, std::int64_t width, std::int64_t first_position) {
  const std::int64_t rows = std::ssize(states) / width;
  Fingerprint fingerprint(1 + kProjections);
  for (std::int64_t row = 0; row < rows; ++row) {
    double squares = 0;
    std::array<double, kProjections> sums{};
    for (std::int64_t column = 0; column < width; ++column) {
      const double value = states[(row * width) + column];
      const std::uint64_t signs = Random(((first_position + row) * width) + column).next();
      squares += value * value;
      for (std::size_t bit = 0; bit < kProjections; ++bit) {
        sums[bit] += ((signs >> bit) & 1U) == 0 ? value : -value;
      }
    }
    if (squares == 0) continue;
    fingerprint[0] += std::sqrt(squares / static_cast<double>(width)) / static_cast<double>(rows);
    for (std::size_t bit = 0; bit < kProjections; ++bit) {
      fingerprint[1 + bit] += sums[bit] / std::sqrt(squares * static_cast<double>(rows));
    }
  }
  return fingerprint;
}

bool is_whole(const TraceStep& step, const TraceStep& first) {
  return step.best.size() >= 2 && step.layers.size() == first.layers.size() &&
         std::ranges::all_of(step.layers,
                             [](const Fingerprint& layer) { return layer.size() == 1 + kProjections; });
}

}  // namespace assay
