#include "runners/libtorch/methods/grammar.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace assay::libtorch {

Generation generate_by_grammar(const Decoder& decoder, const Cache& prefix, Pending pending,
                               GrammarMatcher matcher, std::int64_t max_new_tokens,
                               std::span<const TokenId> end_tokens) {
  const std::int64_t most = token_budget(decoder, prefix, pending, max_new_tokens);
  Cache cache = decoder.fork(prefix, std::ssize(pending.tokens) + most);
  TokenIds unread(pending.tokens.begin(), pending.tokens.end());
  TokenIds tokens;
  while (std::ssize(tokens) < most && !matcher.complete()) {
    TokenIds next = matcher.forced();
    if (next.empty()) {
      const auto [token, logit] =
          decoder.choose_next({unread, pending.media}, cache, matcher.allowed(end_tokens));
      if (!std::isfinite(logit)) fail_on_logits_that_are_not_finite(tokens.size());
      if (std::ranges::find(end_tokens, token) != end_tokens.end()) {
        tokens.push_back(token);
        return {tokens, true};
      }
      next = {token};
      unread.clear();
      pending.media = {};
    }
    next.resize(std::min(std::ssize(next), most - std::ssize(tokens)));
    matcher.append(next);
    tokens.insert(tokens.end(), next.begin(), next.end());
    unread.insert(unread.end(), next.begin(), next.end());
  }
  if (end_tokens.empty()) return {tokens, matcher.complete()};
  if (std::ssize(tokens) == most) return {tokens, false};
  tokens.push_back(end_tokens.front());
  return {tokens, true};
}

}  // namespace assay::libtorch
