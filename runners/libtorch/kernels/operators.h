// The decoder's arithmetic in portable ATen.
#pragma once

#include <cstdint>
#include <span>

#include "runners/libtorch/aten.h"

namespace assay::libtorch {

enum class AttentionKernel : char { kEager, kSdpa };

at::Tensor index_tensor(std::span<const std::int64_t> indices, at::Device device);

// The slices of `tensor` along `dimension` that `indices` name. -1 is the last.
at::Tensor pick(const at::Tensor& tensor, std::int64_t dimension, const at::Tensor& indices);

struct Linear {
  at::Tensor matrix;  // [outputs, inputs]
  at::Tensor bias;    // may be undefined

  // [..., inputs] to [..., outputs].
  at::Tensor operator()(const at::Tensor& input) const { return at::linear(input, matrix, bias); }
};

// The float32 values that `--quantize int8` leaves of a float32 matrix.
at::Tensor rounded_to_int8(const at::Tensor& matrix);

// Over the last dimension, in float32 whatever the input's type. The weight is applied in its own type, and
// may be undefined.
at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& weight, double epsilon);

// silu(first half) * second half, of the last dimension.
at::Tensor gated_silu(const at::Tensor& gate_and_up);

// The same with GELU, in its tanh approximation.
at::Tensor gated_gelu(const at::Tensor& gate_and_up);

// Rotary positions for some rows, each [rows, 1, rotated width].
struct Rotation {
  at::Tensor cosine;
  at::Tensor signed_sine;  // negated in its first half
};

// `frequencies` is float32, [rotated width / 2].
Rotation make_rotation(const at::Tensor& positions, const at::Tensor& frequencies, double amplitude,
                       at::ScalarType dtype);

// `heads` is [batch, rows, heads, width]. What lies past the rotated width stays as it is.
at::Tensor rotate(const at::Tensor& heads, const Rotation& rotation);

// All are [batch, heads, rows or keys, width]. `mask` is added to the scores, and may be undefined.
at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const at::Tensor& mask, double scale, AttentionKernel kernel);

}  // namespace assay::libtorch
