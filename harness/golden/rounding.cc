#include "harness/golden/rounding.h"

#include <algorithm>
#include <cmath>

#include "harness/protocol/tolerance.h"

namespace assay {
namespace {

// A few steps may chance to show less rounding than there is, so at least this share of the dtype's limit
// stays.
constexpr double kLeastShare = 1.0 / 8;

double most_margin_of(std::string_view dtype) {
  if (dtype == "bfloat16") return 1.5;
  return dtype == "float16" ? 0.25 : kFloat32Tolerance;
}

double within_limits(double own, double most) {
  return std::clamp(kRoundingAllowance * own, kLeastShare * most, most);
}

// The largest change in the gap between two of the tokens that both steps have among their best.
double change_of_gaps(const TraceStep& a, const TraceStep& b) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const TokenLogit& choice : a.best) {
    const auto other = std::ranges::find(b.best, choice.token, &TokenLogit::token);
    if (other == b.best.end()) continue;
    least = std::min<double>(least, other->logit - choice.logit);
    most = std::max<double>(most, other->logit - choice.logit);
  }
  return most - least;
}

}  // namespace

double fingerprint_distance(const Fingerprint& a, const Fingerprint& b) {
  double squares = 0;
  for (std::size_t i = 1; i <= kProjections; ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  const double size = std::max(a[0], b[0]);
  return std::max(size > 0 ? std::abs(a[0] - b[0]) / size : 0.0, std::sqrt(squares / kProjections));
}

OwnRounding rounding_between(const GoldenEntry& exact, const GoldenEntry& rounded) {
  OwnRounding own{.exact = exact.sequences};
  for (const auto& [input, sequence] : exact.sequences) {
    const Sequence& other = rounded.sequences.at(input);
    for (std::size_t index = 0; index < sequence.steps.size(); ++index) {
      const TraceStep& step = sequence.steps[index];
      own.margin = std::max(own.margin, change_of_gaps(step, other.steps.at(index)));
      own.distances.resize(step.layers.size());
      // A layer inherits the rounding of those before it.
      double so_far = 0;
      for (std::size_t depth = 0; depth < step.layers.size(); ++depth) {
        so_far =
            std::max(so_far, fingerprint_distance(step.layers[depth], other.steps[index].layers.at(depth)));
        own.distances[depth] = std::max(own.distances[depth], so_far);
      }
      if (sequence.tokens[index] != other.tokens[index]) break;
    }
  }
  return own;
}

Rounding::Rounding(std::string_view dtype, const std::optional<OwnRounding>& own)
    : margin_(most_margin_of(dtype)), most_distance_(state_tolerance(dtype)) {
  if (!own) return;
  margin_ = within_limits(own->margin, margin_);
  own_distances_ = own->distances;
}

double Rounding::distance(std::size_t depth) const {
  return depth < own_distances_.size() ? within_limits(own_distances_[depth], most_distance_)
                                       : most_distance_;
}

}  // namespace assay
