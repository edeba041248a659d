// The decoder's arithmetic in portable ATen.
#pragma once

#include <cstdint>
#include <span>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/cpu/rows.h"

namespace assay::libtorch {

enum class AttentionKernel : char { kEager, kSdpa };

// Neither waits for a CUDA device. `destination` is contiguous.
at::Tensor index_tensor(std::span<const std::int64_t> indices, at::Device device);
void upload(std::span<const std::int64_t> indices, const at::Tensor& destination);

// The slices of `tensor` along `dimension` that `indices` name. -1 is the last.
at::Tensor pick(const at::Tensor& tensor, std::int64_t dimension, const at::Tensor& indices);

struct Linear {
  at::Tensor matrix;  // [outputs, inputs]
  at::Tensor bias;    // may be undefined

  // [..., inputs] to [..., outputs].
  at::Tensor operator()(const at::Tensor& input) const { return at::linear(input, matrix, bias); }

  // Adds `scale` times that to `sum`, which is contiguous, within the product.
  void add_to(const at::Tensor& sum, const at::Tensor& input, double scale) const;
};

// The float32 values that `--quantize int8` leaves of a float32 matrix.
at::Tensor rounded_to_int8(const at::Tensor& matrix);

// Over the last dimension, in float32 whatever the input's type. `weight` has that dimension alone, or is
// undefined.
at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& weight, double epsilon);

// silu(first half) * second half, of the last dimension.
at::Tensor gated_silu(const at::Tensor& gate_and_up);

// The same with GELU, in its tanh approximation.
at::Tensor gated_gelu(const at::Tensor& gate_and_up);

// Rotary positions for some rows, as a 2 by 2 matrix for each wave: [rows, 1, 2, 2, rotated width / 2].
struct Rotation {
  at::Tensor matrices;
};

// `frequencies` is float32, [rotated width / 2].
Rotation make_rotation(const at::Tensor& positions, const at::Tensor& frequencies, double amplitude,
                       at::ScalarType dtype);

// In place. `heads` is [batch, rows, heads, width]. What lies past the rotated width stays as it is.
void rotate(const at::Tensor& heads, const Rotation& rotation);

// All are [batch, heads, rows or keys, width]. `mask` is added to the scores, and may be undefined. If
// `is_causal`, there is no mask, and the rows are the keys.
at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const at::Tensor& mask, bool is_causal, double scale, AttentionKernel kernel);

// As cpu::best_logit of one row of float32, on its device: only the choice comes to the host.
cpu::Choice best_logit(const at::Tensor& logits, std::span<const std::uint32_t> allowed);

}  // namespace assay::libtorch
