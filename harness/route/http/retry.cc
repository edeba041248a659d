#include "harness/route/http/retry.h"

#include <algorithm>
#include <cmath>

namespace assay {

Setback setback_of(int status) {
  constexpr int kOverloaded = 529;  // Anthropic's
  if (status == 429 || status == kOverloaded) return Setback::kLimit;
  return status == 408 || status == 409 || status >= 500 ? Setback::kFault : Setback::kNone;
}

std::optional<Seconds> Backoff::next(Setback setback, std::optional<Seconds> asked) {
  // A fault gets what OpenAI's client gives it. A limit gets enough to see a window of a minute end.
  constexpr int kMostAfterFaults = 2;
  constexpr int kMostAfterLimits = 8;
  constexpr Seconds kLongestAfterFault(60);
  constexpr Seconds kMostInAll(120);
  if (setback == Setback::kNone) return std::nullopt;
  const bool is_limit = setback == Setback::kLimit;
  int& count = is_limit ? limits_ : faults_;
  // A server that rounds its wait down to 0 would otherwise see every retry at once.
  const Seconds least(is_limit ? std::ldexp(0.01, count) : 0);
  Seconds wait = std::max(asked.value_or(Seconds(std::ldexp(0.5, count))), least);
  if (!is_limit) wait = std::min(wait, kLongestAfterFault);
  if (is_limit ? count == kMostAfterLimits || waited_ + wait > kMostInAll : count == kMostAfterFaults)
    return std::nullopt;
  ++count;
  waited_ += wait;
  return wait;
}

}  // namespace assay
