#include "runners/libtorch/kernels/operators.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "runners/libtorch/kernels/cpu/packed_matrix.h"

namespace assay::libtorch {

at::Tensor index_tensor(std::span<const std::int64_t> indices, at::Device device) {
  const at::Tensor host = at::empty({static_cast<std::int64_t>(indices.size())}, at::kLong);
  std::ranges::copy(indices, host.data_ptr<std::int64_t>());
  return host.to(device);
}

at::Tensor pick(const at::Tensor& tensor, std::int64_t dimension, const at::Tensor& indices) {
  c10::List<std::optional<at::Tensor>> by_dimension;
  by_dimension.resize(dimension);
  by_dimension.push_back(indices);
  return tensor.index(by_dimension);
}

at::Tensor rounded_to_int8(const at::Tensor& matrix) {
  std::vector<at::Tensor> blocks = matrix.split(cpu::kInt8Block, 1);
  for (at::Tensor& block : blocks) {
    const at::Tensor least = block.abs().amax(1, /*keepdim=*/true).div(127);
    // Rounded up to a bfloat16.
    const at::Tensor scale = least.view(at::kInt).add(0xFFFF).bitwise_and(-0x10000).view(at::kFloat);
    block = at::where(scale.eq(0), scale, block.div(scale).round().mul(scale));
  }
  return at::cat(blocks, 1);
}

at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& weight, double epsilon) {
  const at::Tensor wide = input.to(at::kFloat);
  const at::Tensor scale = wide.mul(wide).mean(-1, /*keepdim=*/true).add_(epsilon).rsqrt_();
  if (!weight.defined()) return wide.mul(scale).to(input.scalar_type());
  return wide.mul(scale).to(weight.scalar_type()).mul_(weight).to(input.scalar_type());
}

at::Tensor gated_silu(const at::Tensor& gate_and_up) {
  const std::vector<at::Tensor> halves = gate_and_up.chunk(2, -1);
  return at::silu(halves[0]).mul_(halves[1]);
}

at::Tensor gated_gelu(const at::Tensor& gate_and_up) {
  const std::vector<at::Tensor> halves = gate_and_up.chunk(2, -1);
  return at::gelu(halves[0], "tanh").mul_(halves[1]);
}

Rotation make_rotation(const at::Tensor& positions, const at::Tensor& frequencies, double amplitude,
                       at::ScalarType dtype) {
  const at::Tensor angles = positions.to(at::kFloat).view({-1, 1, 1}).mul(frequencies);
  const at::Tensor cosine = angles.cos();
  const at::Tensor sine = angles.sin();
  if (amplitude != 1) {
    cosine.mul_(amplitude);
    sine.mul_(amplitude);
  }
  return {at::cat({cosine, cosine}, -1).to(dtype), at::cat({sine.neg(), sine}, -1).to(dtype)};
}

at::Tensor rotate(const at::Tensor& heads, const Rotation& rotation) {
  const auto turned = [&](const at::Tensor& part) -> at::Tensor {
    const std::vector<at::Tensor> halves = part.chunk(2, -1);
    return at::cat({halves[1], halves[0]}, -1).mul_(rotation.signed_sine).addcmul_(part, rotation.cosine);
  };
  const std::int64_t width = rotation.cosine.size(-1);
  if (width == heads.size(-1)) return turned(heads);
  return at::cat({turned(heads.slice(-1, 0, width)), heads.slice(-1, width)}, -1);
}

at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const at::Tensor& mask, double scale, AttentionKernel kernel) {
  if (kernel == AttentionKernel::kSdpa) {
    return at::scaled_dot_product_attention(queries, keys, values,
                                            mask.defined() ? std::optional(mask) : std::nullopt,
                                            /*dropout_p=*/0, /*is_causal=*/false, scale);
  }
  const at::Tensor scores = queries.matmul(keys.transpose(-1, -2)).mul_(scale);
  if (mask.defined()) scores.add_(mask);
  return scores.softmax(-1, at::kFloat).to(values.scalar_type()).matmul(values);
}

}  // namespace assay::libtorch
