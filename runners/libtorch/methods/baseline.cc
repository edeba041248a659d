#include "runners/libtorch/methods/baseline.h"

#include <algorithm>
#include <cmath>

namespace assay::libtorch {

Generation generate_greedily(const Decoder& decoder, const Cache& prefix, Pending pending,
                             std::int64_t max_new_tokens, std::span<const TokenId> end_tokens) {
  const std::int64_t most = token_budget(decoder, prefix, pending, max_new_tokens);
  Cache cache = decoder.fork(prefix, std::ssize(pending.tokens) + most);
  Generation generation;
  generation.tokens.reserve(most);
  while (std::ssize(generation.tokens) < most && !generation.stopped) {
    const auto [token, logit] = decoder.choose_next(pending, cache);
    if (!std::isfinite(logit)) fail_on_logits_that_are_not_finite(generation.tokens.size());
    generation.tokens.push_back(token);
    generation.stopped = std::ranges::find(end_tokens, token) != end_tokens.end();
    pending = {std::span(generation.tokens).last(1)};
  }
  return generation;
}

}  // namespace assay::libtorch
