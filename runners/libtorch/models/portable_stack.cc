#include <algorithm>
#include <numeric>
#include <vector>

#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/layers.h"
#include "runners/libtorch/models/shared_tensors.h"
#include "runners/libtorch/models/stack.h"

namespace assay::libtorch {
namespace {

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

class PortableStack final : public Stack {
 public:
  PortableStack(const Architecture& model, Weights& weights, const DecoderOptions& options)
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

  at::Tensor look_up(const Indices& rows) const override {
    const at::Tensor states = pick(embedding_, 0, index_tensor(rows, options_.device));
    return embedding_scale_.defined() ? states.mul_(embedding_scale_) : states;
  }

  at::Tensor forward(at::Tensor states, const Trip& trip) const override;

  at::Tensor logits(const at::Tensor& states) const override {
    const at::Tensor logits = head_(rms_norm(states, final_norm_, model_.norm_epsilon));
    if (model_.logit_divisor != 1) logits.div_(model_.logit_divisor);
    if (model_.logit_cap) logits.div_(*model_.logit_cap).tanh_().mul_(*model_.logit_cap);
    return logits.to(at::kFloat);
  }

  std::map<std::string, std::string> details() const override {
    return {{"weight_storage", std::string(c10::getDtypeNames(options_.dtype).first)},
            {"matrix_kernels",
             "ATen linear on " + c10::DeviceTypeName(options_.device.type(), /*lower_case=*/true)}};
  }

 private:
  // For some rows of a pass, by layer type.
  struct Plan {
    std::vector<Queries> queries;
    std::vector<Rotation> rotations;
  };

  Plan plan_rows(const Pass& pass, const Ancestry& ancestry, const Indices& rows,
                 std::span<const Group> groups) const;
  Queries plan_queries(const Ancestry& ancestry, const Indices& rows, const LayerType& type,
                       std::span<const Group> groups) const;
  Queries::Block plan_block(const Ancestry& ancestry, std::span<const std::int64_t> slots,
                            const LayerType& type, std::span<const Group> groups) const;

  Architecture model_;
  DecoderOptions options_;
  at::Tensor embedding_;
  std::vector<Layer> layers_;
  at::Tensor final_norm_;
  Linear head_;
  std::vector<LayerType> types_;
  std::vector<at::Tensor> frequencies_;  // by type
  at::Tensor embedding_scale_;           // undefined for 1
};

at::Tensor PortableStack::forward(at::Tensor states, const Trip& trip) const {
  const Pass& pass = trip.pass;
  const auto type = [&](std::size_t layer) { return type_of(model_.layers[layer]); };
  const auto apply = [&](std::size_t layer, const at::Tensor& some, const Rotation& rotation,
                         const Queries& queries) {
    return layers_[layer](
        some, {trip.cache.store(store_of(model_, layer)), trip.ancestry.slot_of(0), rotation, queries});
  };

  Indices every_row(pass.positions.size());
  std::iota(every_row.begin(), every_row.end(), 0);
  const Plan all = plan_rows(pass, trip.ancestry, every_row, trip.groups);
  const auto apply_to_all = [&](at::Tensor some, std::size_t first, std::size_t end) {
    for (std::size_t layer = first; layer < end; ++layer) {
      some = apply(layer, some, all.rotations[type(layer)], all.queries[type(layer)]);
      if (trip.observe) trip.observe(layer + 1, some);
    }
    return some;
  };

  if (pass.outputs == every_row) return apply_to_all(states, 0, layers_.size()).flatten(0, 1);
  const std::size_t last = last_writer(model_);
  states = apply_to_all(states, 0, last);
  // Once the cache is written, only an observer reads the rows that are not outputs.
  if (trip.observe) apply_to_all(states, last, layers_.size());

  const Plan outputs = plan_rows(pass, trip.ancestry, pass.outputs, trip.groups);
  Queries narrowing = outputs.queries[type(last)];
  narrowing.rows = index_tensor(pass.outputs, options_.device);
  states = apply(last, states, all.rotations[type(last)], narrowing);
  if (!states.defined()) return states;
  for (std::size_t layer = last + 1; layer < layers_.size(); ++layer) {
    states = apply(layer, states, outputs.rotations[type(layer)], outputs.queries[type(layer)]);
  }
  return states.flatten(0, 1);
}

PortableStack::Plan PortableStack::plan_rows(const Pass& pass, const Ancestry& ancestry, const Indices& rows,
                                             std::span<const Group> groups) const {
  Indices positions = rows;
  for (std::int64_t& row : positions) row = pass.positions[row];
  const at::Tensor on_device = index_tensor(positions, options_.device);
  Plan plan;
  for (std::size_t type = 0; type < types_.size(); ++type) {
    plan.queries.push_back(plan_queries(ancestry, rows, types_[type], groups));
    plan.rotations.push_back(
        make_rotation(on_device, frequencies_[type], types_[type].rope.amplitude, options_.dtype));
  }
  return plan;
}

Queries PortableStack::plan_queries(const Ancestry& ancestry, const Indices& rows, const LayerType& type,
                                    std::span<const Group> groups) const {
  Queries queries{.count = std::ssize(rows)};
  Indices slots = rows;
  for (std::int64_t& slot : slots) slot = ancestry.slot_of(slot);

  const std::int64_t piece = even_piece(queries.count, options_.limits.attention_rows);
  for (std::int64_t first = 0; first < queries.count; first += piece) {
    const std::int64_t count = std::min(piece, queries.count - first);
    queries.blocks.push_back(plan_block(ancestry, std::span(slots).subspan(first, count), type, groups));
    queries.blocks.back().first = first;
  }

  queries.history.resize(model_.convolution_taps);
  for (std::int64_t tap = model_.convolution_taps - 1; tap >= 0; --tap) {
    queries.history[tap] = index_tensor(slots, options_.device);
    for (std::int64_t& slot : slots) slot = ancestry.parent(slot);
  }
  return queries;
}

// Keys before the window are left out, not just masked: a forked cache does not hold them.
Queries::Block PortableStack::plan_block(const Ancestry& ancestry, std::span<const std::int64_t> slots,
                                         const LayerType& type, std::span<const Group> groups) const {
  Queries::Block block{.count = std::ssize(slots), .first_key = slots.front()};
  for (const std::int64_t slot : slots) {
    block.first_key = std::min(block.first_key, ancestry.oldest_seen(slot, type.window));
  }
  block.keys = sight_end(slots.back(), type.window, groups) - block.first_key;
  if (slots.size() == 1 && ancestry.on_trunk(slots.front())) return block;

  const at::Tensor mask = at::empty({block.count, 1, block.keys}, at::kFloat);
  auto* row = mask.data_ptr<float>();
  for (const std::int64_t slot : slots) {
    ancestry.fill_mask(slot, type.window, block.first_key, std::span(row, block.keys));
    std::fill_n(row + (slot - block.first_key), sight_end(slot, type.window, groups) - slot, 0.0F);
    row += block.keys;
  }
  block.mask =
      mask.to(embedding_.options()).expand({-1, type.heads.queries / type.heads.keys, -1}).flatten(0, 1);
  return block;
}

}  // namespace

std::unique_ptr<Stack> load_portable_stack(const Architecture& model, Weights& weights,
                                           const DecoderOptions& options) {
  return std::make_unique<PortableStack>(model, weights, options);
}

}  // namespace assay::libtorch
