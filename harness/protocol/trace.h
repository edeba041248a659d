// What a model computed on the way to its tokens: enough to tell a near tie from a broken layer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/tokens.h"

namespace assay {

struct TokenLogit {
  TokenId token = 0;
  double logit = 0;

  bool operator==(const TokenLogit&) const = default;
};
ASSAY_JSON_STRUCT(TokenLogit, token, logit)

// Of some rows of states: the mean of the rows' root mean squares, then kProjections signed sums over the
// rows, each row scaled to a root mean square of 1. Two such sums differ by about the states' relative error.
using Fingerprint = std::vector<double>;
inline constexpr std::size_t kProjections = 4;

// `states` is [rows, width], and its first row is at `first_position` in the text.
Fingerprint fingerprint_of(std::span<const float> states, std::int64_t width, std::int64_t first_position);

// The first step reads the whole prompt, and each later one the token before it.
struct TraceStep {
  std::vector<TokenLogit> best;     // descending, and the lower id first on a tie; the first is the token
  std::vector<Fingerprint> layers;  // the decoder's input, then each layer's output, before the final norm

  bool operator==(const TraceStep&) const = default;
};
ASSAY_JSON_STRUCT(TraceStep, best, layers)

// Whether it has two logits at least, and whole fingerprints of as many layers as the first step.
bool is_whole(const TraceStep& step, const TraceStep& first);

}  // namespace assay
