#include "runners/libtorch/kernels/operators.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "runners/libtorch/kernels/cpu/packed_matrix.h"

namespace assay::libtorch {

namespace {

// CUDA copies from pinned memory in the stream's order, and keeps that memory until it has.
template <typename T>
void copy_from_host(std::span<const T> values, const at::Tensor& destination) {
  const bool pinned = destination.is_cuda();
  const at::Tensor host =
      at::empty(destination.sizes(), at::dtype(destination.scalar_type()).pinned_memory(pinned));
  TORCH_CHECK(host.nbytes() == values.size_bytes(), "a table does not fit its buffer");
  std::ranges::copy(values, static_cast<T*>(host.data_ptr()));
  destination.copy_(host, /*non_blocking=*/pinned);
}

}  // namespace

at::Tensor index_tensor(std::span<const std::int64_t> indices, at::Device device) {
  at::Tensor tensor = at::empty({std::ssize(indices)}, at::device(device).dtype(at::kLong));
  upload(indices, tensor);
  return tensor;
}

void upload(std::span<const std::int64_t> indices, const at::Tensor& destination) {
  copy_from_host(indices, destination);
}

at::Tensor pick(const at::Tensor& tensor, std::int64_t dimension, const at::Tensor& indices) {
  c10::List<std::optional<at::Tensor>> by_dimension;
  by_dimension.resize(dimension);
  by_dimension.push_back(indices);
  return tensor.index(by_dimension);
}

void Linear::add_to(const at::Tensor& sum, const at::Tensor& input, double scale) const {
  sum.view({-1, sum.size(-1)}).addmm_(input.flatten(0, -2), matrix.t(), /*beta=*/1, scale);
  if (bias.defined()) sum.add_(bias, scale);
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

// The fused kernel takes an input and a weight of one type.
at::Tensor rms_norm(const at::Tensor& input, const at::Tensor& weight, double epsilon) {
  if (!weight.defined()) return at::rms_norm(input, {input.size(-1)}, std::nullopt, epsilon);
  return at::rms_norm(input.to(weight.scalar_type()), {input.size(-1)}, weight, epsilon)
      .to(input.scalar_type());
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
  return {at::stack({cosine, sine, sine.neg(), cosine}, 2).to(dtype).unflatten(2, {2, 2})};
}

void rotate(const at::Tensor& heads, const Rotation& rotation) {
  const std::int64_t waves = rotation.matrices.size(-1);
  at::Tensor halves = heads.narrow(-1, 0, 2 * waves).unflatten(-1, {2, waves});
  const at::Tensor terms = halves.unsqueeze(-2).mul(rotation.matrices);
  at::add_out(halves, terms.select(-3, 0), terms.select(-3, 1));
}

at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const at::Tensor& mask, bool is_causal, double scale, AttentionKernel kernel) {
  if (kernel == AttentionKernel::kSdpa) {
    return at::scaled_dot_product_attention(queries, keys, values,
                                            mask.defined() ? std::optional(mask) : std::nullopt,
                                            /*dropout_p=*/0, is_causal, scale);
  }
  const at::Tensor scores = queries.matmul(keys.transpose(-1, -2)).mul_(scale);
  if (mask.defined()) scores.add_(mask);
  if (is_causal) {
    const at::Tensor slots = at::arange(keys.size(-2), keys.options().dtype(at::kLong));
    scores.masked_fill_(slots.gt(slots.unsqueeze(1)), -std::numeric_limits<double>::infinity());
  }
  return scores.softmax(-1, at::kFloat).to(values.scalar_type()).matmul(values);
}

cpu::Choice best_logit(const at::Tensor& logits, std::span<const std::uint32_t> allowed) {
  at::Tensor choices = logits.flatten();
  if (!allowed.empty()) {
    const at::Tensor words = at::empty({std::ssize(allowed), 1}, logits.options().dtype(at::kInt));
    copy_from_host(allowed, words);
    const at::Tensor bits =
        words.bitwise_right_shift(at::arange(32, words.options())).bitwise_and_(1).flatten();
    const std::int64_t count = std::min(bits.size(0), choices.size(0));
    choices =
        choices.narrow(0, 0, count)
            .masked_fill(bits.narrow(0, 0, count).logical_not(), -std::numeric_limits<double>::infinity());
  }
  // One copy, so that the host waits for the device once. Float32 holds any id exactly.
  const auto [logit, token] = choices.max(0, /*keepdim=*/true);
  const at::Tensor both = at::cat({logit, token.to(at::kFloat)}).cpu();
  const auto* const values = both.const_data_ptr<float>();
  return {static_cast<std::int32_t>(values[1]), values[0]};
}

}  // namespace assay::libtorch
