#include "runners/libtorch/models/layers.h"

#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/shared_tensors.h"

namespace assay::libtorch {
namespace {

std::variant<Attention, Convolution> load_mixer(const LayerSpec& spec, const Architecture& model,
                                                Weights& weights, AttentionKernel kernel) {
  if (const auto* attention = std::get_if<AttentionSpec>(&spec.mixer)) {
    return Attention(*attention, model, weights, kernel, model.heads_of(spec));
  }
  return Convolution(std::get<ConvolutionSpec>(spec.mixer), model, weights);
}

}  // namespace

Attention::Attention(const AttentionSpec& spec, const Architecture& model, Weights& weights,
                     AttentionKernel kernel, const HeadShape& heads)
    : heads_(heads),
      own_keys_(spec.keys_from ? 0 : heads.keys),
      keys_are_values_(own_keys_ > 0 && !spec.is_fused && spec.value.empty()),
      rotates_(spec.rotates),
      norms_values_(spec.norms_values),
      epsilon_(model.norm_epsilon),
      scale_(score_scale(model, heads)),
      kernel_(kernel),
      query_key_value_(weights.linear(attention_inputs(spec, heads), model.width, spec.bias)),
      output_(weights.linear({{spec.output, model.width}}, heads_.queries * heads_.width, spec.output_bias)) {
  if (spec.query_norm.empty()) return;
  head_norms_ = load_norm(spec.query_norm, heads_.width, model, weights).expand({heads_.queries, -1});
  if (own_keys_ == 0) return;
  head_norms_ =
      at::cat({head_norms_, load_norm(spec.key_norm, heads_.width, model, weights).expand({own_keys_, -1})});
}

// The heads are changed in place, so that the keys and values stay side by side, as in the cache.
at::Tensor Attention::operator()(const at::Tensor& states, const LayerInput& input) const {
  at::Tensor heads = query_key_value_(states).unflatten(-1, {-1, heads_.width});
  if (keys_are_values_) heads = at::cat({heads, heads.slice(2, heads_.queries)}, 2);
  at::Tensor queries_and_keys = heads.narrow(2, 0, heads_.queries + own_keys_);
  if (head_norms_.defined()) {
    const at::Tensor normed = rms_norm(queries_and_keys.to(head_norms_.scalar_type()), {}, epsilon_);
    // MPS has no product that changes its type.
    if (normed.scalar_type() == heads.scalar_type()) {
      at::mul_out(queries_and_keys, normed, head_norms_);
    } else {
      queries_and_keys.copy_(normed.mul_(head_norms_));
    }
  }
  if (rotates_) rotate(queries_and_keys, input.rotation);

  if (own_keys_ > 0) {
    const at::Tensor values = heads.slice(2, heads_.queries + own_keys_);
    if (norms_values_) values.copy_(rms_norm(values, {}, epsilon_));
    input.store.index_copy_(2, input.slots, heads.slice(2, heads_.queries).transpose(1, 2));
  }
  if (input.queries.blocks.empty()) return {};
  return attend_in_blocks(input.queries.select(heads.narrow(2, 0, heads_.queries)), input);
}

// Each key head is a batch of its own, whose query heads see it through a stride of 0. Every fused kernel
// takes that, in every type, while few take fewer key heads than query heads.
at::Tensor Attention::attend_in_blocks(const at::Tensor& queries, const LayerInput& input) const {
  const at::Tensor grouped = queries.unflatten(2, {heads_.keys, -1}).permute({0, 2, 3, 1, 4}).flatten(0, 1);
  std::vector<at::Tensor> results;
  for (const auto& [block, mask] : input.queries.blocks) {
    const std::vector<at::Tensor> stored = input.store.narrow(2, block.first_key, block.keys).chunk(2, 1);
    const auto shared = [&](const at::Tensor& heads) {
      return heads.flatten(0, 1).unsqueeze(1).expand({-1, grouped.size(1), -1, -1});
    };
    const at::Tensor result =
        attend(grouped.narrow(2, block.first, block.count), shared(stored[0]), shared(stored[1]), mask,
               block.sight == Block::Sight::kCausal, scale_, kernel_);
    results.push_back(result.unflatten(0, {-1, heads_.keys}).permute({0, 3, 1, 2, 4}));
  }
  return (results.size() == 1 ? results.front() : at::cat(results, 1)).flatten(2);
}

Convolution::Convolution(const ConvolutionSpec& spec, const Architecture& model, Weights& weights)
    : input_(weights.linear({{spec.input, 3 * model.width}}, model.width, spec.bias)),
      output_(weights.linear({{spec.output, model.width}}, model.width, spec.bias)),
      taps_(load_taps(spec, model, weights).unsqueeze(1)),
      bias_(spec.bias ? weights.tensor(spec.taps + ".bias", {model.width}) : at::Tensor()) {}

// Each tap reads the query's own ancestor. The rows that lie before it may belong to another branch.
at::Tensor Convolution::operator()(const at::Tensor& states, const LayerInput& input) const {
  const std::vector<at::Tensor> parts = input_(states).chunk(3, -1);
  const at::Tensor& input_gate = parts[0];
  const at::Tensor& output_gate = parts[1];
  const at::Tensor signal = input.store.squeeze(1);
  signal.index_copy_(1, input.slots, input_gate.mul(parts[2]));
  if (input.queries.blocks.empty()) return {};

  const at::Tensor sum = pick(signal, 1, input.queries.history).mul(taps_).sum(1);
  if (bias_.defined()) sum.add_(bias_);
  return sum.to(states.scalar_type()).mul_(input.queries.select(output_gate));
}

Layer::Layer(const LayerSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel)
    : epsilon_(model.norm_epsilon),
      residual_scale_(model.residual_scale),
      activation_(model.activation),
      mixer_norm_(load_norm(spec.mixer_norm, model.width, model, weights)),
      mixer_(load_mixer(spec, model, weights, kernel)),
      feed_forward_norm_(load_norm(spec.feed_forward_norm, model.width, model, weights)),
      gate_and_up_(
          weights.linear(feed_forward_inputs(spec.feed_forward), model.width, spec.feed_forward.bias)),
      down_(weights.linear({{spec.feed_forward.down, model.width}}, spec.feed_forward.width,
                           spec.feed_forward.bias)),
      mixer_output_norm_(load_norm(spec.mixer_output_norm, model.width, model, weights)),
      feed_forward_output_norm_(load_norm(spec.feed_forward_output_norm, model.width, model, weights)),
      output_scale_(spec.output_scale.empty() ? at::Tensor() : weights.tensor(spec.output_scale, {1})) {}

at::Tensor Layer::operator()(const at::Tensor& states, const LayerInput& input) const {
  const at::Tensor normed = rms_norm(states, mixer_norm_, epsilon_);
  const at::Tensor mixed = std::visit([&](const auto& mixer) { return mixer(normed, input); }, mixer_);
  if (!mixed.defined()) return {};
  at::Tensor result = input.queries.select(states).contiguous();
  std::visit([&](const auto& mixer) { add(result, mixer.output(), mixed, mixer_output_norm_); }, mixer_);
  const auto gated = activation_ == Activation::kSilu ? gated_silu : gated_gelu;
  add(result, down_, gated(gate_and_up_(rms_norm(result, feed_forward_norm_, epsilon_))),
      feed_forward_output_norm_);
  if (output_scale_.defined()) result.mul_(output_scale_);
  return result;
}

void Layer::add(const at::Tensor& states, const Linear& output, const at::Tensor& input,
                const at::Tensor& norm) const {
  if (norm.defined()) {
    states.add_(rms_norm(output(input), norm, epsilon_), residual_scale_);
  } else {
    output.add_to(states, input, residual_scale_);
  }
}

}  // namespace assay::libtorch
