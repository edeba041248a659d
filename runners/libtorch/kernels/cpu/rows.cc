#include "runners/libtorch/kernels/cpu/rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "runners/libtorch/kernels/cpu/tasks.h"

namespace assay::libtorch::cpu {

void rms_norm(const float* input, std::span<const float> weight, float epsilon, std::int64_t width,
              float* output) {
  // Separate sums, since the compiler may not reorder a single one.
  constexpr std::int64_t kSums = 16;
  std::array<float, kSums> sums{};
  std::int64_t i = 0;
  for (; i + kSums <= width; i += kSums) {
    for (std::int64_t j = 0; j < kSums; ++j) sums[j] += input[i + j] * input[i + j];
  }
  for (; i < width; ++i) sums[i % kSums] += input[i] * input[i];
  const float mean = std::accumulate(sums.begin(), sums.end(), 0.0F) / static_cast<float>(width);
  const float factor = 1 / std::sqrt(mean + epsilon);
  if (weight.empty()) {
    for (i = 0; i < width; ++i) output[i] = input[i] * factor;
  } else {
    for (i = 0; i < width; ++i) output[i] = input[i] * factor * weight[i];
  }
}

void rotate(float* head, std::span<const float> waves) {
  const std::size_t half = waves.size() / 2;
  for (std::size_t i = 0; i < half; ++i) {
    const float first = head[i];
    const float second = head[half + i];
    head[i] = (first * waves[i]) - (second * waves[half + i]);
    head[half + i] = (second * waves[i]) + (first * waves[half + i]);
  }
}

void add_to(float* sum, const float* term, std::int64_t width) {
  for (std::int64_t i = 0; i < width; ++i) sum[i] += term[i];
}

void scale(float* values, float factor, std::int64_t width) {
  for (std::int64_t i = 0; i < width; ++i) values[i] *= factor;
}

void soft_cap(std::span<float> logits, float cap) {
  constexpr std::int64_t kPiece = 4096;
  run_tasks(pieces_of(std::ssize(logits), kPiece), [&](std::int64_t piece) {
    const std::span<float> rest = logits.subspan(piece * kPiece);
    for (float& logit : rest.first(std::min<std::size_t>(kPiece, rest.size())))
      logit = cap * std::tanh(logit / cap);
  });
}

Choice best_logit(std::span<const float> logits, std::span<const std::uint32_t> allowed) {
  const std::size_t count = allowed.empty() ? logits.size() : std::min(logits.size(), 32 * allowed.size());
  Choice best{.logit = -std::numeric_limits<float>::infinity()};
  for (std::size_t token = 0; token < count; ++token) {
    if (logits[token] <= best.logit) continue;
    if (!allowed.empty() && ((allowed[token / 32] >> (token % 32)) & 1U) == 0) continue;
    best = {static_cast<std::int32_t>(token), logits[token]};
    if (std::isnan(best.logit)) break;
  }
  return best;
}

}  // namespace assay::libtorch::cpu
