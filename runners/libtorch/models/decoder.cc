#include "runners/libtorch/models/decoder.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

namespace assay::libtorch {
namespace {

// In float32 and in transformers' order of operations: a position of thousands magnifies the last bit.
at::Tensor rope_frequencies(const RopeSpec& rope, std::int64_t head_width) {
  const at::Tensor exponents = at::arange(0, head_width, 2, at::kFloat).div(head_width);
  const at::Tensor plain = at::pow(rope.theta, exponents).reciprocal();
  at::Tensor slowed = plain.div(rope.slowdown);
  if (!rope.band) return slowed;

  const auto [context, low, high] = *rope.band;
  const at::Tensor wavelength = plain.reciprocal().mul(2 * std::numbers::pi);
  const at::Tensor kept = wavelength.reciprocal().mul(context).sub(low).div(high - low);
  const at::Tensor blended = kept.neg().add(1).mul(plain).div(rope.slowdown).add(kept.mul(plain));
  return at::where(wavelength.gt(context / low), slowed,
                   at::where(wavelength.lt(context / high), plain, blended));
}

at::Tensor load_embedding(const Architecture& model, Weights& weights) {
  const std::string name = model.embedding + ".weight";
  return model.tied_head
             ? weights.tied_tensor(name, model.head + ".weight", {model.vocabulary_size, model.width})
             : weights.tensor(name, {model.vocabulary_size, model.width});
}

Linear load_head(const Architecture& model, Weights& weights, const at::Tensor& embedding,
                 MatrixKernel kernel) {
  if (model.tied_head) return {embedding, {}, kernel};
  return weights.linear({{model.head, model.vocabulary_size}}, model.width, /*bias=*/false);
}

std::vector<Layer> load_layers(const Architecture& model, Weights& weights, AttentionKernel attention) {
  std::vector<Layer> layers;
  layers.reserve(model.layers.size());
  for (const LayerSpec& spec : model.layers) layers.emplace_back(spec, model, weights, attention);
  return layers;
}

}  // namespace

Decoder Decoder::load(const std::filesystem::path& folder, const DecoderOptions& options) {
  Architecture model = read_architecture(folder);
  Weights weights(folder, at::device(options.device).dtype(options.dtype), options.matrices);
  return {std::move(model), weights, options};
}

Decoder::Decoder(Architecture model, Weights& weights, const DecoderOptions& options)
    : model_(std::move(model)),
      options_(options),
      embedding_(load_embedding(model_, weights)),
      layers_(load_layers(model_, weights, options.attention)),
      final_norm_(load_norm(model_.final_norm, model_.width, model_, weights)),
      head_(load_head(model_, weights, embedding_, options.matrices)),
      stored_types_(weights.stored_types()) {
  weights.reject_unused(model_.unread_prefixes);
  // A tensor, so that the scale is rounded to the model's type, as in transformers.
  if (model_.embedding_scale != 1)
    embedding_scale_ = at::ones({1}, embedding_.options()).mul(model_.embedding_scale);
  const auto add_type = [&](std::int64_t window, const RopeSpec& rope) {
    types_.push_back({window, rope_frequencies(rope, model_.heads.width).to(options.device)});
  };
  add_type(Ancestry::kNoWindow, model_.rope);
  if (model_.window) add_type(model_.window->length, model_.window->rope);
}

Cache Decoder::empty_cache(std::int64_t capacity) const {
  std::vector<StoreShape> shapes;
  shapes.reserve(layers_.size());
  for (const Layer& layer : layers_) shapes.push_back(layer.store_shape());
  return {std::move(shapes), 1, capacity, embedding_.options()};
}

at::Tensor Decoder::forward(const Pass& pass, Cache& cache) const {
  const std::int64_t rows = std::ssize(pass.positions);
  const Ancestry ancestry(pass.positions);
  cache.admit(ancestry, rows);

  Indices every_row(rows);
  std::iota(every_row.begin(), every_row.end(), 0);
  const at::Tensor positions = index_tensor(pass.positions, options_.device);
  std::vector<Queries> all;
  std::vector<Rotation> rotations;
  for (const auto& [window, frequencies] : types_) {
    all.push_back(plan_queries(ancestry, every_row, window));
    rotations.push_back(make_rotation(positions, frequencies, options_.dtype));
  }
  // Nothing reads the last layer's result for the other rows.
  const std::size_t last = layers_.size() - 1;
  Queries outputs = all[type_of(last)];
  if (pass.outputs != every_row) {
    outputs = plan_queries(ancestry, pass.outputs, types_[type_of(last)].window);
    outputs.rows = index_tensor(pass.outputs, options_.device);
  }

  const at::Tensor tokens = index_tensor(Indices(pass.tokens.begin(), pass.tokens.end()), options_.device);
  at::Tensor states = pick(embedding_, 0, tokens).view({cache.batch(), rows, model_.width});
  if (embedding_scale_.defined()) states.mul_(embedding_scale_);
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    const std::size_t type = type_of(index);
    const Queries& queries = index == last ? outputs : all[type];
    states = layers_[index](states, {cache.store(index), ancestry.slot_of(0), rotations[type], queries});
  }
  return states.defined() ? states.flatten(0, 1) : states;
}

at::Tensor Decoder::extend(std::span<const TokenId> tokens, Cache& cache) const {
  const std::int64_t piece =
      even_piece(std::ssize(tokens), options_.limits.rows_behind(cache.length() + std::ssize(tokens)));
  at::Tensor last;
  while (!tokens.empty()) {
    const std::int64_t rows = std::min<std::int64_t>(piece, std::ssize(tokens));
    Pass pass = Pass::run_of(cache.length(), rows);
    pass.tokens.assign(tokens.begin(), tokens.begin() + rows);
    tokens = tokens.subspan(rows);
    if (tokens.empty()) pass.outputs = {rows - 1};
    last = forward(pass, cache);
  }
  return last;
}

at::Tensor Decoder::logits(const at::Tensor& states) const {
  return head_(rms_norm(states, final_norm_, model_.norm_epsilon)).to(at::kFloat);
}

Queries Decoder::plan_queries(const Ancestry& ancestry, const Indices& rows, std::int64_t window) const {
  Queries queries{.count = std::ssize(rows)};
  Indices slots = rows;
  for (std::int64_t& slot : slots) slot = ancestry.slot_of(slot);

  const std::int64_t piece = even_piece(queries.count, options_.limits.attention_rows);
  for (std::int64_t first = 0; first < queries.count; first += piece) {
    const std::int64_t count = std::min(piece, queries.count - first);
    queries.blocks.push_back(plan_block(ancestry, std::span(slots).subspan(first, count), window));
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
Queries::Block Decoder::plan_block(const Ancestry& ancestry, std::span<const std::int64_t> slots,
                                   std::int64_t window) const {
  Queries::Block block{.count = std::ssize(slots), .first_key = slots.front()};
  for (const std::int64_t slot : slots)
    block.first_key = std::min(block.first_key, ancestry.oldest_seen(slot, window));
  block.keys = slots.back() + 1 - block.first_key;
  if (slots.size() == 1 && ancestry.on_trunk(slots.front())) return block;

  const at::Tensor mask = at::empty({block.count, 1, block.keys}, at::kFloat);
  auto* row = mask.data_ptr<float>();
  for (const std::int64_t slot : slots) {
    ancestry.fill_mask(slot, window, block.first_key, std::span(row, block.keys));
    row += block.keys;
  }
  block.mask =
      mask.to(embedding_.options()).expand({-1, model_.heads.queries / model_.heads.keys, -1}).flatten(0, 1);
  return block;
}

}  // namespace assay::libtorch
