// The little arithmetic that is left between the products, one row at a time. The compiler vectorises it.
#pragma once

#include <cstdint>
#include <span>

namespace assay::libtorch::cpu {

// `weight` may be empty, and `output` may be `input`.
void rms_norm(const float* input, std::span<const float> weight, float epsilon, std::int64_t width,
              float* output);

// `waves` holds the cosines and then the sines, and is as wide as the start of the head that turns.
void rotate(float* head, std::span<const float> waves);

void add_to(float* sum, const float* term, std::int64_t width);

void scale(float* values, float factor, std::int64_t width);

// cap * tanh(logit / cap), on every thread.
void soft_cap(std::span<float> logits, float cap);

struct Choice {
  std::int32_t token = 0;
  float logit = 0;
};

// The largest logit, the first on a tie, and NaN if any is. Unless `allowed` is empty, only tokens whose bit
// is set in it count, from the lowest bit of its first word on.
Choice best_logit(std::span<const float> logits, std::span<const std::uint32_t> allowed = {});

}  // namespace assay::libtorch::cpu
