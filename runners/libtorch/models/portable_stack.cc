#include "runners/libtorch/models/portable_stack.h"

#include <limits>
#include <numeric>
#include <utility>

#include "runners/libtorch/models/shared_tensors.h"

namespace assay::libtorch {
namespace {

// CUDA's attention would copy a mask whose rows start elsewhere, in every layer.
constexpr std::int64_t kMaskAlignment = 16;

Linear load_head(const Architecture& model, Weights& weights, const at::Tensor& embedding) {
  if (model.tied_head) return {embedding, {}};
  return weights.linear({{model.head, model.vocabulary_size}}, model.width, /*bias=*/false);
}

std::vector<Layer> load_layers(const Architecture& model, Weights& weights, AttentionKernel attention) {
  std::vector<Layer> layers;
  layers.reserve(model.layers.size());
  for (const LayerSpec& spec : model.layers) layers.emplace_back(spec, model, weights, attention);
  return layers;
}

at::Tensor mask_of(const Block& block, std::size_t type, const at::Tensor& row_table,
                   const at::Tensor& key_table, at::TensorOptions options) {
  const at::Tensor rows = row_table.narrow(1, block.first, block.count).unsqueeze(2);
  const at::Tensor oldest = rows[PassTables::oldest_line(type)];
  const at::Tensor newest = rows[PassTables::newest_line(type)];
  const at::Tensor keys = key_table.narrow(1, block.first_key, block.keys);
  const at::Tensor rank = keys[PassTables::kRank];
  const at::Tensor hidden =
      rank.lt(oldest).bitwise_or_(rank.gt(newest)).bitwise_or_(keys[PassTables::kEnd].le(newest));
  const std::int64_t stride = (block.keys + kMaskAlignment - 1) / kMaskAlignment * kMaskAlignment;
  return at::zeros({block.count, stride}, options)
      .narrow(1, 0, block.keys)
      .masked_fill_(hidden, -std::numeric_limits<double>::infinity());
}

}  // namespace

PortableStack::PortableStack(const Architecture& model, Weights& weights, const DecoderOptions& options)
    : model_(model),
      options_(options),
      embedding_(weights.quantized(load_embedding(model, weights))),
      layers_(load_layers(model, weights, options.attention)),
      final_norm_(load_norm(model.final_norm, model.width, model, weights)),
      head_(load_head(model, weights, embedding_)),
      types_(layer_types(model)) {
  // A tensor, so that the scale is rounded to the model's type, as in transformers.
  if (model.embedding_scale != 1)
    embedding_scale_ = at::ones({1}, embedding_.options()).mul(model.embedding_scale);
  for (const LayerType& type : types_) {
    frequencies_.push_back(rope_frequencies(type.rope, type.heads.width).to(options.device));
  }
}

at::Tensor PortableStack::look_up(const Indices& rows) const {
  const at::Tensor states = pick(embedding_, 0, index_tensor(rows, options_.device));
  return embedding_scale_.defined() ? states.mul_(embedding_scale_) : states;
}

at::Tensor PortableStack::forward(at::Tensor states, const Trip& trip) const {
  const Pass& pass = trip.pass;
  const PassTables tables = tables_of(trip);
  const at::Tensor key_table =
      index_tensor(tables.key_table(tables.slots()), options_.device).view({PassTables::kKeyLines, -1});
  const auto plan_rows = [&](const Indices& rows) {
    const std::int64_t lines = PassTables::row_lines(types_.size(), model_.convolution_taps);
    return plan(index_tensor(tables.row_table(rows), options_.device).view({lines, std::ssize(rows)}),
                key_table, tables.blocks(rows, options_.limits.attention_rows));
  };

  Indices every_row(pass.positions.size());
  std::iota(every_row.begin(), every_row.end(), 0);
  const Plan all = plan_rows(every_row);
  if (pass.outputs == every_row) {
    apply(states, all, trip.cache, 0, layers_.size(), trip.observe);
    return states.flatten(0, 1);
  }

  // Once the cache is written, only an observer reads the rows that are not outputs.
  const std::size_t last = last_writer(model_);
  const std::size_t type = type_of(model_.layers[last]);
  const Plan outputs = plan_rows(pass.outputs);
  Queries narrowing = outputs.queries[type];
  narrowing.rows = index_tensor(pass.outputs, options_.device);

  apply(states, all, trip.cache, 0, last, trip.observe);
  if (trip.observe) apply(states.clone(), all, trip.cache, last, layers_.size(), trip.observe);
  states = layers_[last](states, {trip.cache.store(last), all.slots, all.rotations[type], narrowing});
  if (!states.defined()) return states;
  apply(states, outputs, trip.cache, last + 1, layers_.size());
  return states.flatten(0, 1);
}

at::Tensor PortableStack::logits(const at::Tensor& states) const {
  const at::Tensor logits = head_(rms_norm(states, final_norm_, model_.norm_epsilon));
  if (model_.logit_divisor != 1) logits.div_(model_.logit_divisor);
  if (model_.logit_cap) logits.div_(*model_.logit_cap).tanh_().mul_(*model_.logit_cap);
  return logits.to(at::kFloat);
}

std::map<std::string, std::string> PortableStack::details() const {
  return {{"weight_storage", name_of(options_.dtype)},
          {"matrix_kernels",
           "ATen linear on " + c10::DeviceTypeName(options_.device.type(), /*lower_case=*/true)}};
}

PortableStack::Plan PortableStack::plan(const at::Tensor& row_table, const at::Tensor& key_table,
                                        const std::vector<std::vector<Block>>& blocks) const {
  Plan plan{.slots = row_table[PassTables::kSlot]};
  for (std::size_t type = 0; type < types_.size(); ++type) {
    Queries queries{.history = row_table.slice(0, PassTables::first_tap_line(types_.size()))};
    for (const Block& block : blocks[type]) {
      const bool is_masked = block.sight == Block::Sight::kMasked;
      queries.blocks.emplace_back(
          block, is_masked ? mask_of(block, type, row_table, key_table, embedding_.options()) : at::Tensor());
    }
    plan.queries.push_back(std::move(queries));
    plan.rotations.push_back(make_rotation(row_table[PassTables::kPosition], frequencies_[type],
                                           types_[type].rope.amplitude, options_.dtype));
  }
  return plan;
}

void PortableStack::apply(const at::Tensor& states, const Plan& plan, const Cache& cache, std::size_t first,
                          std::size_t end, const Observer& observe) const {
  for (std::size_t layer = first; layer < end; ++layer) {
    const std::size_t type = type_of(model_.layers[layer]);
    layers_[layer](
        states, {cache.store(store_of(model_, layer)), plan.slots, plan.rotations[type], plan.queries[type]});
    if (observe) observe(layer + 1, states);
  }
}

}  // namespace assay::libtorch
