#include "runners/libtorch/models/decoder.h"

#include <algorithm>
#include <utility>

#include "runners/libtorch/models/fixed_stack.h"
#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/portable_stack.h"

namespace assay::libtorch {
namespace {

std::unique_ptr<Stack> load_stack(const Architecture& model, Weights& weights,
                                  const DecoderOptions& options) {
  if (options.tuned) return load_cpu_stack(model, weights, options);
  if (options.capture) return std::make_unique<FixedStack>(model, weights, options);
  return std::make_unique<PortableStack>(model, weights, options);
}

}  // namespace

Decoder Decoder::load(const std::filesystem::path& folder, const DecoderOptions& options) {
  Architecture model = read_architecture(folder);
  Weights weights(folder, at::device(options.device).dtype(options.dtype), options.is_int8);
  return {folder, std::move(model), weights, options};
}

Decoder::Decoder(const std::filesystem::path& folder, Architecture model, Weights& weights,
                 const DecoderOptions& options)
    : model_(std::move(model)),
      options_(options),
      stack_(load_stack(model_, weights, options)),
      media_encoder_(folder, model_, weights),
      stored_types_(weights.stored_types()) {
  weights.reject_unused(model_.unread_prefixes);
}

std::vector<Group> Decoder::groups_of(std::span<const MediaSpan> media) const {
  std::vector<Group> groups;
  for (const MediaSpan& span : media) {
    if (span.is_visual && model_.pictures_are_bidirectional) {
      groups.push_back({span.first, span.first + span.embeddings.size(0)});
    }
  }
  return groups;
}

Cache Decoder::empty_cache(std::int64_t capacity) const {
  const at::ScalarType dtype = options_.tuned ? at::kFloat : options_.dtype;
  return {store_shapes(model_), 1, capacity, at::device(options_.device).dtype(dtype)};
}

at::Tensor Decoder::forward(const Pass& pass, Cache& cache, std::span<const MediaSpan> media,
                            const Observer& observe) const {
  const Ancestry ancestry =
      pass.growth ? Ancestry(*pass.growth, std::ssize(pass.positions)) : Ancestry(pass.positions);
  cache.admit(ancestry, std::ssize(pass.positions));
  const std::vector<Group> groups = groups_of(media);
  at::Tensor states = embed(pass, media);
  if (observe) observe(0, states);
  return stack_->forward(std::move(states), {pass, ancestry, groups, cache, observe});
}

at::Tensor Decoder::extend(Pending pending, Cache& cache, const Observer& observe) const {
  std::span<const TokenId> tokens = pending.tokens;
  const std::int64_t end = cache.length() + std::ssize(tokens);
  const std::int64_t piece = even_piece(std::ssize(tokens), options_.limits.rows_behind(end));
  const std::vector<Group> groups = groups_of(pending.media);
  at::Tensor last;
  while (!tokens.empty()) {
    const std::int64_t rows = std::min(end, uncut_end(cache.length() + piece, groups)) - cache.length();
    Pass pass = Pass::run_of(cache.length(), rows);
    pass.tokens.assign(tokens.begin(), tokens.begin() + rows);
    tokens = tokens.subspan(rows);
    if (tokens.empty()) pass.outputs = {rows - 1};
    last = forward(pass, cache, pending.media, observe);
  }
  return last;
}

cpu::Choice Decoder::choose_next(Pending pending, Cache& cache,
                                 std::span<const std::uint32_t> allowed) const {
  if (pending.tokens.size() == 1 && pending.media.empty()) {
    const std::span<const float> stepped = stack_->step(table_row(pending.tokens[0]), cache);
    if (!stepped.empty()) return cpu::best_logit(stepped, allowed);
  }
  const at::Tensor all = logits(extend(pending, cache));
  if (!options_.tuned) return best_logit(all, allowed);
  return cpu::best_logit({all.const_data_ptr<float>(), static_cast<std::size_t>(all.numel())}, allowed);
}

std::int64_t Decoder::table_row(TokenId token) const {
  const auto found = model_.embedded_as.find(token);
  return found == model_.embedded_as.end() ? token : found->second;
}

at::Tensor Decoder::embed(const Pass& pass, std::span<const MediaSpan> media) const {
  Indices table_rows(pass.tokens.size());
  std::ranges::transform(pass.tokens, table_rows.begin(), [&](TokenId token) { return table_row(token); });
  const std::int64_t rows = std::ssize(pass.positions);
  at::Tensor states = stack_->look_up(table_rows).view({-1, rows, model_.width});

  // What a pass has of the prompt is its first rows.
  const std::int64_t start = pass.positions.front();
  for (const MediaSpan& span : media) {
    const std::int64_t first = std::max(span.first, start);
    const std::int64_t count = std::min(span.first + span.embeddings.size(0), start + rows) - first;
    if (count > 0)
      states.narrow(1, first - start, count).copy_(span.embeddings.narrow(0, first - span.first, count));
  }
  return states;
}

}  // namespace assay::libtorch
