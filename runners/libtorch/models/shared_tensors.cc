#include "runners/libtorch/models/shared_tensors.h"

#include <algorithm>
#include <numbers>

namespace assay::libtorch {

at::Tensor load_embedding(const Architecture& model, Weights& weights) {
  const std::string name = model.embedding + ".weight";
  return model.tied_head
             ? weights.tied_tensor(name, model.head + ".weight", {model.vocabulary_size, model.width})
             : weights.tensor(name, {model.vocabulary_size, model.width});
}

at::Tensor load_norm(const std::string& name, std::int64_t width, const Architecture& model,
                     Weights& weights) {
  if (name.empty()) return {};
  at::Tensor weight = weights.tensor(name + ".weight", {width});
  if (model.norm_weight == NormWeight::kModelType) return weight;
  return model.norm_weight == NormWeight::kFloat32 ? weight.to(at::kFloat) : weight.to(at::kFloat).add(1);
}

at::Tensor load_taps(const ConvolutionSpec& spec, const Architecture& model, Weights& weights) {
  const at::Tensor taps = weights.tensor(spec.taps + ".weight", {model.width, 1, model.convolution_taps});
  return taps.squeeze(1).t().contiguous().to(at::kFloat);
}

std::vector<Weights::Projection> attention_inputs(const AttentionSpec& spec, const HeadShape& heads) {
  if (spec.is_fused) return {{spec.query, (heads.queries + (2 * heads.keys)) * heads.width}};
  std::vector<Weights::Projection> projections = {{spec.query, heads.queries * heads.width}};
  for (const std::string& name : {spec.key, spec.value}) {
    if (!name.empty()) projections.push_back({name, heads.keys * heads.width});
  }
  return projections;
}

std::vector<Weights::Projection> feed_forward_inputs(const FeedForwardSpec& spec) {
  if (spec.up.empty()) return {{spec.gate, 2 * spec.width}};
  return {{spec.gate, spec.width}, {spec.up, spec.width}};
}

// In float32 and in transformers' order of operations: a position of thousands magnifies the last bit.
at::Tensor rope_frequencies(const RopeSpec& rope, std::int64_t head_width) {
  const std::int64_t width = rope.width.value_or(head_width);
  const at::Tensor exponents = at::arange(0, width, 2, at::kFloat).div(width);
  const at::Tensor slowdowns = at::ones({width / 2}, at::kFloat);
  std::ranges::copy(rope.wave_slowdowns, slowdowns.data_ptr<float>());
  const at::Tensor plain = at::pow(rope.theta, exponents).mul(slowdowns).reciprocal();
  at::Tensor slowed = plain.div(rope.slowdown);
  slowed.slice(0, static_cast<std::int64_t>(rope.turning_share * static_cast<double>(width) / 2)).zero_();
  if (!rope.band) return slowed;

  const auto [context, low, high] = *rope.band;
  const at::Tensor wavelength = plain.reciprocal().mul(2 * std::numbers::pi);
  const at::Tensor kept = wavelength.reciprocal().mul(context).sub(low).div(high - low);
  const at::Tensor blended = kept.neg().add(1).mul(plain).div(rope.slowdown).add(kept.mul(plain));
  return at::where(wavelength.gt(context / low), slowed,
                   at::where(wavelength.lt(context / high), plain, blended));
}

}  // namespace assay::libtorch
