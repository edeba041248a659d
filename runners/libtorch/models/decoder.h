// The one decoder that runs every architecture.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/cpu/rows.h"
#include "runners/libtorch/media/media_encoder.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/input.h"
#include "runners/libtorch/models/pass.h"
#include "runners/libtorch/models/stack.h"
#include "runners/libtorch/models/weights.h"

namespace assay::libtorch {

// The part of a prompt that comes after what a cache holds. All of the prompt's media lie in it.
struct Pending {
  std::span<const TokenId> tokens;
  std::span<const MediaSpan> media;
};

// Holds no state between calls. Callers check ids and lengths.
class Decoder {
 public:
  // Throws InputError for a model that is damaged or not implemented.
  static Decoder load(const std::filesystem::path& folder, const DecoderOptions& options);

  const Architecture& architecture() const { return model_; }
  const DecoderOptions& options() const { return options_; }
  const std::string& stored_types() const { return stored_types_; }
  std::map<std::string, std::string> details() const { return stack_->details(); }
  const MediaEncoder& media_encoder() const { return media_encoder_; }

  // Shares the weights.
  Decoder with_limits(const Limits& limits) const {
    Decoder copy = *this;
    copy.options_.limits = limits;
    return copy;
  }

  // The spans that no pass may cut.
  std::vector<Group> groups_of(std::span<const MediaSpan> media) const;

  Cache empty_cache(std::int64_t capacity) const;
  Cache fork(const Cache& prefix, std::int64_t room) const { return stack_->fork(prefix, room); }
  std::vector<PassShape> replayed_shapes() const { return stack_->replayed_shapes(); }

  // The last layer's states for the pass's outputs, [batch * outputs, width]; undefined if it has none.
  // `media` are those of the whole prompt. An observer changes no bit of the result, unless it keeps the
  // pass from being replayed.
  at::Tensor forward(const Pass& pass, Cache& cache, std::span<const MediaSpan> media = {},
                     const Observer& observe = {}) const;

  // Appends tokens, in as many passes as the limits ask for, and returns its last token's state.
  at::Tensor extend(Pending pending, Cache& cache, const Observer& observe = {}) const;

  // From states to float32, [rows, vocabulary].
  at::Tensor logits(const at::Tensor& states) const { return stack_->logits(states); }

  // Appends tokens and picks the one after them, as cpu::best_logit does. This alone waits for the device.
  cpu::Choice choose_next(Pending pending, Cache& cache, std::span<const std::uint32_t> allowed = {}) const;

 private:
  Decoder(const std::filesystem::path& folder, Architecture model, Weights& weights,
          const DecoderOptions& options);

  std::int64_t table_row(TokenId token) const;
  at::Tensor embed(const Pass& pass, std::span<const MediaSpan> media) const;

  Architecture model_;
  DecoderOptions options_;
  std::shared_ptr<const Stack> stack_;
  MediaEncoder media_encoder_;
  std::string stored_types_;
};

}  // namespace assay::libtorch
