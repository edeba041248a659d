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

at::Tensor Attention::operator()(const at::Tensor& states, const LayerInput& input) const {
  const at::Tensor heads = query_key_value_(states).unflatten(-1, {-1, heads_.width});
  at::Tensor queries_and_keys = heads.narrow(2, 0, heads_.queries + own_keys_);
  if (head_norms_.defined()) queries_and_keys = rms_norm(queries_and_keys, head_norms_, epsilon_);
  if (rotates_) queries_and_keys = rotate(queries_and_keys, input.rotation);

  if (own_keys_ > 0) {
    // With no projection of their own, the values are the keys, which then come last.
    const at::Tensor values = heads.narrow(2, -own_keys_, own_keys_);
    const at::Tensor written = input.store.narrow(2, input.first_slot, states.size(1)).transpose(1, 2);
    written.narrow(2, 0, own_keys_).copy_(queries_and_keys.narrow(2, heads_.queries, own_keys_));
    written.narrow(2, own_keys_, own_keys_).copy_(norms_values_ ? rms_norm(values, {}, epsilon_) : values);
  }
  if (input.queries.count == 0) return {};
  return output_(
      attend_in_blocks(input.queries.select(queries_and_keys.narrow(2, 0, heads_.queries)), input));
}

// The query heads that share a key head become extra rows of it, so that no kernel has to repeat the keys.
at::Tensor Attention::attend_in_blocks(const at::Tensor& queries, const LayerInput& input) const {
  const at::Tensor grouped = queries.unflatten(2, {heads_.keys, -1}).transpose(1, 2);
  const at::Tensor mixed = at::empty(queries.sizes(), queries.options());
  const at::Tensor grouped_mixed = mixed.unflatten(2, {heads_.keys, -1}).transpose(1, 2);
  for (const Queries::Block& block : input.queries.blocks) {
    const std::vector<at::Tensor> keys_and_values =
        input.store.narrow(2, block.first_key, block.keys).chunk(2, 1);
    const at::Tensor result = attend(grouped.narrow(2, block.first, block.count).flatten(2, 3),
                                     keys_and_values[0], keys_and_values[1], block.mask, scale_, kernel_);
    grouped_mixed.narrow(2, block.first, block.count).copy_(result.unflatten(2, {block.count, -1}));
  }
  return mixed.flatten(2);
}

Convolution::Convolution(const ConvolutionSpec& spec, const Architecture& model, Weights& weights)
    : input_(weights.linear({{spec.input, 3 * model.width}}, model.width, spec.bias)),
      output_(weights.linear({{spec.output, model.width}}, model.width, spec.bias)),
      taps_(load_taps(spec, model, weights)),
      bias_(spec.bias ? weights.tensor(spec.taps + ".bias", {model.width}) : at::Tensor()) {}

// Each tap reads the query's own ancestor. The rows that lie before it may belong to another branch.
at::Tensor Convolution::operator()(const at::Tensor& states, const LayerInput& input) const {
  const std::vector<at::Tensor> parts = input_(states).chunk(3, -1);
  const at::Tensor& input_gate = parts[0];
  const at::Tensor& output_gate = parts[1];
  const at::Tensor signal = input.store.squeeze(1);
  signal.narrow(1, input.first_slot, states.size(1)).copy_(input_gate.mul(parts[2]));
  if (input.queries.count == 0) return {};

  const std::vector<at::Tensor>& history = input.queries.history;
  const at::Tensor sum = pick(signal, 1, history[0]).mul(taps_[0]);
  for (std::int64_t tap = 1; tap < taps_.size(0); ++tap)
    sum.addcmul_(pick(signal, 1, history[tap]), taps_[tap]);
  if (bias_.defined()) sum.add_(bias_);
  return output_(sum.to(states.scalar_type()).mul_(input.queries.select(output_gate)));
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
  const at::Tensor residual = term_of(mixed, mixer_output_norm_).add_(input.queries.select(states));
  const auto gated = activation_ == Activation::kSilu ? gated_silu : gated_gelu;
  const at::Tensor fed = down_(gated(gate_and_up_(rms_norm(residual, feed_forward_norm_, epsilon_))));
  const at::Tensor result = term_of(fed, feed_forward_output_norm_).add_(residual);
  return output_scale_.defined() ? result.mul_(output_scale_) : result;
}

at::Tensor Layer::term_of(const at::Tensor& output, const at::Tensor& norm) const {
  const at::Tensor term = norm.defined() ? rms_norm(output, norm, epsilon_) : output;
  return residual_scale_ != 1 ? term.mul_(residual_scale_) : term;
}

}  // namespace assay::libtorch
