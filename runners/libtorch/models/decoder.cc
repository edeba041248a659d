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
      final_norm_(weights.tensor(model_.final_norm + ".weight", {model_.width})),
      head_(load_head(model_, weights, embedding_, options.matrices)),
      frequencies_(rope_frequencies(model_.rope, model_.heads.width).to(options.device)),
      stored_types_(weights.stored_types()) {
  weights.reject_unused();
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
  const Queries all = plan_queries(ancestry, every_row);
  // Nothing reads the last layer's result for the other rows.
  Queries outputs = all;
  if (pass.outputs != every_row) {
    outputs = plan_queries(ancestry, pass.outputs);
    outputs.rows = index_tensor(pass.outputs, options_.device);
  }
  const Rotation rotation =
      make_rotation(index_tensor(pass.positions, options_.device), frequencies_, options_.dtype);

  const at::Tensor tokens = index_tensor(Indices(pass.tokens.begin(), pass.tokens.end()), options_.device);
  at::Tensor states = pick(embedding_, 0, tokens).view({cache.batch(), rows, model_.width});
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    const Queries& queries = index + 1 == layers_.size() ? outputs : all;
    states = layers_[index](states, {cache.store(index), ancestry.slot_of(0), rotation, queries});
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

Queries Decoder::plan_queries(const Ancestry& ancestry, const Indices& rows) const {
  Queries queries{.count = std::ssize(rows)};
  Indices slots = rows;
  for (std::int64_t& slot : slots) slot = ancestry.slot_of(slot);

  const std::int64_t piece = even_piece(queries.count, options_.limits.attention_rows);
  for (std::int64_t first = 0; first < queries.count; first += piece) {
    const std::int64_t count = std::min(piece, queries.count - first);
    const auto block = std::span(slots).subspan(first, count);
    queries.blocks.push_back({first, count, block.back() + 1, make_mask(ancestry, block)});
  }

  queries.history.resize(model_.convolution_taps);
  for (std::int64_t tap = model_.convolution_taps - 1; tap >= 0; --tap) {
    queries.history[tap] = index_tensor(slots, options_.device);
    for (std::int64_t& slot : slots) slot = ancestry.parent(slot);
  }
  return queries;
}

at::Tensor Decoder::make_mask(const Ancestry& ancestry, std::span<const std::int64_t> slots) const {
  if (slots.size() == 1 && ancestry.on_trunk(slots.front())) return {};
  const std::int64_t keys = slots.back() + 1;
  const at::Tensor mask = at::empty({static_cast<std::int64_t>(slots.size()), 1, keys}, at::kFloat);
  auto* row = mask.data_ptr<float>();
  for (const std::int64_t slot : slots) {
    ancestry.fill_mask(slot, std::span(row, keys));
    row += keys;
  }
  return mask.to(embedding_.options())
      .expand({-1, model_.heads.queries / model_.heads.keys, -1})
      .flatten(0, 1);
}

}  // namespace assay::libtorch
