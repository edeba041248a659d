#include "runners/libtorch/models/cpu_layers.h"

#include <algorithm>
#include <cstring>

#include "runners/libtorch/kernels/cpu/attention.h"
#include "runners/libtorch/kernels/cpu/rows.h"
#include "runners/libtorch/kernels/cpu/scratch.h"
#include "runners/libtorch/kernels/cpu/tasks.h"
#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/shared_tensors.h"

namespace assay::libtorch {
namespace {

// Of the thread that calls a layer.
thread_local cpu::Scratch narrow_memory;  // as wide as the model
thread_local cpu::Scratch wide_memory;    // the results of a layer's first product, and of its third
thread_local cpu::Scratch mixed_memory;

cpu::Precision precision_of(const Weights& weights) {
  if (weights.is_int8()) return cpu::Precision::kInt8;
  if (weights.options().dtype() == at::kBFloat16) return cpu::Precision::kBfloat16;
  return weights.options().dtype() == at::kHalf ? cpu::Precision::kFloat16 : cpu::Precision::kFloat32;
}

std::variant<CpuAttention, CpuConvolution> load_cpu_mixer(const LayerSpec& spec, const Architecture& model,
                                                          Weights& weights, AttentionKernel kernel) {
  if (const auto* convolution = std::get_if<ConvolutionSpec>(&spec.mixer)) {
    return CpuConvolution(*convolution, model, weights);
  }
  return CpuAttention(spec, model, weights, kernel);
}

cpu::PackedMatrix load_mixer_output(const LayerSpec& spec, const Architecture& model, Weights& weights) {
  if (const auto* convolution = std::get_if<ConvolutionSpec>(&spec.mixer)) {
    return pack(weights.joined({{convolution->output, model.width}}, model.width, convolution->bias),
                weights);
  }
  const auto& attention = std::get<AttentionSpec>(spec.mixer);
  const HeadShape& heads = model.heads_of(spec);
  return pack(
      weights.joined({{attention.output, model.width}}, heads.queries * heads.width, attention.output_bias),
      weights);
}

const AttentionSpec& attention_of(const LayerSpec& layer) { return std::get<AttentionSpec>(layer.mixer); }

}  // namespace

std::vector<float> floats_of(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  const at::Tensor wide = tensor.to(at::kFloat).contiguous();
  return {wide.const_data_ptr<float>(), wide.const_data_ptr<float>() + wide.numel()};
}

cpu::PackedMatrix pack(const Linear& linear, const Weights& weights, cpu::Gate gate) {
  const at::Tensor wide = linear.matrix.to(at::kFloat).contiguous();
  return {std::span(wide.const_data_ptr<float>(), wide.numel()), wide.size(1), floats_of(linear.bias), gate,
          precision_of(weights)};
}

void CpuLayerInput::keep(float* values, std::int64_t width) const {
  if (&kept == &rows) return;
  for (std::int64_t index = 0; index < sequences * kept.count(); ++index) {
    const std::int64_t from = (index / kept.count() * rows.count()) + kept.row(index % kept.count());
    std::memmove(values + (index * width), values + (from * width), width * sizeof(float));
  }
}

CpuAttention::CpuAttention(const LayerSpec& layer, const Architecture& model, Weights& weights,
                           AttentionKernel kernel)
    : heads_(model.heads_of(layer)),
      type_(type_of(layer)),
      own_keys_(attention_of(layer).keys_from ? 0 : heads_.keys),
      rotates_(attention_of(layer).rotates),
      norms_values_(attention_of(layer).norms_values),
      is_eager_(kernel == AttentionKernel::kEager),
      epsilon_(static_cast<float>(model.norm_epsilon)),
      scale_(static_cast<float>(score_scale(model, heads_))),
      query_key_value_(pack(weights.joined(attention_inputs(attention_of(layer), heads_), model.width,
                                           attention_of(layer).bias),
                            weights)),
      query_norm_(floats_of(load_norm(attention_of(layer).query_norm, heads_.width, model, weights))),
      key_norm_(floats_of(load_norm(attention_of(layer).key_norm, heads_.width, model, weights))) {}

// Norms and turns one row's heads, and stores its keys and values.
void CpuAttention::prepare_row(float* heads, std::int64_t row, const CpuLayerInput& input) const {
  const std::int64_t index = row % input.rows.count();
  const std::int64_t width = heads_.width;
  const auto norm_and_turn = [&](float* head, const std::vector<float>& norm) {
    if (!norm.empty()) cpu::rms_norm(head, norm, epsilon_, width, head);
    if (rotates_) cpu::rotate(head, input.rows.waves(type_, index));
  };
  for (std::int64_t head = 0; head < heads_.queries; ++head)
    norm_and_turn(heads + (head * width), query_norm_);

  // With no projection of their own, the values are the keys, which then come last.
  const float* const values = heads + query_key_value_.results() - (own_keys_ * width);
  for (std::int64_t head = 0; head < own_keys_; ++head) {
    const std::int64_t stored = (row / input.rows.count() * 2 * own_keys_) + head;
    float* const key = input.store + (((stored * input.slots) + input.rows.slot(index)) * width);
    float* const value = key + (own_keys_ * input.slots * width);
    std::copy_n(heads + ((heads_.queries + head) * width), width, key);
    std::copy_n(values + (head * width), width, value);
    norm_and_turn(key, key_norm_);
    if (norms_values_) cpu::rms_norm(value, {}, epsilon_, width, value);
  }
}

const float* CpuAttention::operator()(const float* states, const CpuLayerInput& input) const {
  const std::int64_t rows = input.sequences * input.rows.count();
  const std::int64_t stride = query_key_value_.results();
  float* const heads = wide_memory.floats(rows * stride);
  query_key_value_.multiply(states, rows, heads);
  cpu::for_each_row(rows, [&](std::int64_t row) { prepare_row(heads + (row * stride), row, input); });
  input.keep(heads, stride);

  float* const mixed = mixed_memory.floats(rows * heads_.queries * heads_.width);
  cpu::attend({.sequences = input.sequences,
               .query_heads = heads_.queries,
               .key_heads = heads_.keys,
               .width = heads_.width,
               .slots = input.slots,
               .scale = scale_,
               .is_eager = is_eager_,
               .sights = input.kept.sights(type_),
               .queries = heads,
               .query_stride = stride,
               .store = input.store,
               .output = mixed});
  return mixed;
}

CpuConvolution::CpuConvolution(const ConvolutionSpec& spec, const Architecture& model, Weights& weights)
    : width_(model.width),
      input_(pack(weights.joined({{spec.input, 3 * width_}}, width_, spec.bias), weights)),
      taps_(floats_of(load_taps(spec, model, weights))),
      bias_(spec.bias ? floats_of(weights.tensor(spec.taps + ".bias", {width_}))
                      : std::vector<float>(width_)) {}

const float* CpuConvolution::operator()(const float* states, const CpuLayerInput& input) const {
  const std::int64_t rows = input.sequences * input.rows.count();
  const auto signal = [&](std::int64_t sequence, std::int64_t slot) {
    return input.store + (((sequence * input.slots) + slot) * width_);
  };
  // Each row holds the input gate, the output gate and the signal.
  float* const parts = wide_memory.floats(rows * 3 * width_);
  input_.multiply(states, rows, parts);
  cpu::for_each_row(rows, [&](std::int64_t row) {
    const float* const part = parts + (row * 3 * width_);
    float* const stored = signal(row / input.rows.count(), input.rows.slot(row % input.rows.count()));
    std::transform(part, part + width_, part + (2 * width_), stored, std::multiplies{});
  });
  input.keep(parts, 3 * width_);

  float* const mixed = mixed_memory.floats(rows * width_);
  cpu::for_each_row(input.sequences * input.kept.count(), [&](std::int64_t row) {
    float* const sum = mixed + (row * width_);
    std::ranges::copy(bias_, sum);
    std::int64_t slot = input.kept.slot(row % input.kept.count());
    for (std::int64_t tap = std::ssize(taps_) - width_; tap >= 0 && slot != Ancestry::kNone; tap -= width_) {
      const float* const earlier = signal(row / input.kept.count(), slot);
      for (std::int64_t i = 0; i < width_; ++i) sum[i] += earlier[i] * taps_[tap + i];
      slot = input.kept.ancestry().parent(slot);
    }
    std::transform(sum, sum + width_, parts + (((row * 3) + 1) * width_), sum, std::multiplies{});
  });
  return mixed;
}

CpuLayer::CpuLayer(const LayerSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel)
    : width_(model.width),
      epsilon_(static_cast<float>(model.norm_epsilon)),
      residual_scale_(static_cast<float>(model.residual_scale)),
      mixer_norm_(floats_of(load_norm(spec.mixer_norm, width_, model, weights))),
      mixer_(load_cpu_mixer(spec, model, weights, kernel)),
      mixer_output_(load_mixer_output(spec, model, weights)),
      feed_forward_norm_(floats_of(load_norm(spec.feed_forward_norm, width_, model, weights))),
      gate_and_up_(
          pack(weights.joined(feed_forward_inputs(spec.feed_forward), width_, spec.feed_forward.bias),
               weights, model.activation == Activation::kSilu ? cpu::Gate::kSilu : cpu::Gate::kGeluTanh)),
      down_(pack(
          weights.joined({{spec.feed_forward.down, width_}}, spec.feed_forward.width, spec.feed_forward.bias),
          weights)),
      mixer_output_norm_(floats_of(load_norm(spec.mixer_output_norm, width_, model, weights))),
      feed_forward_output_norm_(floats_of(load_norm(spec.feed_forward_output_norm, width_, model, weights))),
      output_scale_(spec.output_scale.empty() ? 1 : weights.tensor(spec.output_scale, {1}).item<float>()) {}

void CpuLayer::operator()(float* states, const CpuLayerInput& input) const {
  const float* const all = normed(states, input.sequences * input.rows.count(), mixer_norm_);
  const float* const mixed = std::visit([&](const auto& mixer) { return mixer(all, input); }, mixer_);
  input.keep(states, width_);
  const std::int64_t rows = input.sequences * input.kept.count();
  add_product(mixer_output_, mixed, rows, mixer_output_norm_, states);

  float* const hidden = wide_memory.floats(rows * gate_and_up_.results());
  gate_and_up_.multiply(normed(states, rows, feed_forward_norm_), rows, hidden);
  add_product(down_, hidden, rows, feed_forward_output_norm_, states);
  if (output_scale_ != 1) cpu::scale(states, output_scale_, rows * width_);
}

std::vector<const cpu::PackedMatrix*> CpuLayer::matrices() const {
  return {std::visit([](const auto& mixer) { return &mixer.input_matrix(); }, mixer_), &mixer_output_,
          &gate_and_up_, &down_};
}

const float* CpuLayer::normed(const float* states, std::int64_t rows,
                              const std::vector<float>& weight) const {
  float* const result = narrow_memory.floats(rows * width_);
  cpu::for_each_row(rows, [&](std::int64_t row) {
    cpu::rms_norm(states + (row * width_), weight, epsilon_, width_, result + (row * width_));
  });
  return result;
}

void CpuLayer::add_product(const cpu::PackedMatrix& matrix, const float* input, std::int64_t rows,
                           const std::vector<float>& norm, float* states) const {
  if (norm.empty() && residual_scale_ == 1) {
    matrix.multiply(input, rows, states, cpu::Write::kAdd);
    return;
  }
  float* const product = narrow_memory.floats(rows * width_);
  matrix.multiply(input, rows, product);
  cpu::for_each_row(rows, [&](std::int64_t row) {
    float* const term = product + (row * width_);
    if (!norm.empty()) cpu::rms_norm(term, norm, epsilon_, width_, term);
    if (residual_scale_ != 1) cpu::scale(term, residual_scale_, width_);
    cpu::add_to(states + (row * width_), term, width_);
  });
}

}  // namespace assay::libtorch
