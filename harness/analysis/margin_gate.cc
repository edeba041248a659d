#include "harness/analysis/margin_gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/base/strings.h"

namespace assay {
namespace {

using GateKind = GateResult::Kind;

constexpr std::size_t kBeyondReason = 1'000'000;

// The least count, above the present one, at which the interval reaches no further than `distance`.
std::optional<std::size_t> count_needed(RatioNoise noise, std::size_t RatioNoise::* count, double distance) {
  for (std::size_t& tried = noise.*count; tried < kBeyondReason;) {
    tried += 1 + (tried / 20);
    if (noise.reach() <= distance) return tried;
  }
  return std::nullopt;
}

std::string what_would_settle(const RatioNoise& noise, double distance) {
  if (const auto rounds = count_needed(noise, &RatioNoise::rounds, distance))
    return fmt::format("it would take about {} rounds, where there were {}", *rounds, noise.rounds);
  RatioNoise with_more_rounds = noise;
  with_more_rounds.rounds = std::max(noise.rounds, kMostRounds);
  if (const auto cases = count_needed(with_more_rounds, &RatioNoise::cases, distance)) {
    return fmt::format("it would take about {} cases in {} rounds, where there were {} in {}", *cases,
                       with_more_rounds.rounds, noise.cases, noise.rounds);
  }
  return "it lies too near the margin for more rounds or more cases alone to settle it";
}

// An interval allows for a kind of case that the sample missed, so even agreement takes 3.7 / distance cases.
std::string cases_that_would_settle(std::span<const CaseScore> gains, const Figure& gain, double distance) {
  constexpr double kUnseen = 3.7;
  const auto count = static_cast<double>(gains.size());
  const double mean = gain.value.value_or(0);
  double variance = 0;
  for (const CaseScore& each : gains) variance += std::pow((each.right / each.whole) - mean, 2) / count;
  const double needed = std::max({(std::pow(kNormalQuantile / distance, 2) * variance) + (kUnseen / distance),
                                  count + 1, static_cast<double>(kFewestCasesForInterval)});
  if (!(needed < kBeyondReason)) return "it lies too near the margin for more cases to settle it";
  return fmt::format("it would take about {:.0f} graded cases, where there were {}", needed, gains.size());
}

}  // namespace

GateResult judge_slowdown(const RoundsRatio& ratio, double margin) {
  const auto& [value, low, high, count, caveats, reason] = ratio.figure;
  if (!value || !low || !high) return {GateKind::kNotMeasured, "the slowdown is not known, since " + reason};
  const std::string found = fmt::format(
      "it takes {:.3f} times as long (95% interval {:.3f} to {:.3f}), and "
      "{:g} is allowed",
      *value, *low, *high, 1 + margin);
  if (*high <= 1 + margin) return {GateKind::kPassed, "B is fast enough: " + found};
  const bool looks_worse = *value > 1 + margin;
  if (looks_worse && *low > 1) return {GateKind::kWorse, "B is worse: " + found};
  const double distance = std::log(looks_worse ? *value : (1 + margin) / *value);
  return {GateKind::kTooFew, fmt::format("the data are too few to judge B's speed: {}; {}", found,
                                         what_would_settle(ratio.noise, distance))};
}

GateResult judge_accuracy_drop(std::span<const CaseScore> gains, double margin) {
  if (gains.empty()) return {GateKind::kNotMeasured, "the accuracy is not known, since no case is graded"};
  const auto lost = std::ranges::count_if(gains, [](const CaseScore& each) { return each.right < 0; });
  if (lost == 0) return {GateKind::kPassed, "B is accurate enough: no case went from right to wrong"};
  const Figure gain = estimate_accuracy_difference({gains.begin(), gains.end()});
  const double value = gain.value.value_or(0);
  const std::string found = fmt::format(
      "{} went from right to wrong; the accuracy changes by {:+.1f} points{}, and a drop of {:g} is allowed",
      counted(static_cast<std::size_t>(lost), "case"), 100 * value,
      gain.low && gain.high
          ? fmt::format(" (95% interval {:+.1f} to {:+.1f})", 100 * *gain.low, 100 * *gain.high)
          : "",
      100 * margin);
  if (gain.low && *gain.low >= -margin) return {GateKind::kPassed, "B is accurate enough: " + found};
  const bool looks_worse = value < -margin;
  if (looks_worse && gain.high && *gain.high < 0) return {GateKind::kWorse, "B is worse: " + found};
  return {GateKind::kTooFew,
          fmt::format("the data are too few to judge B's accuracy: {}; {}", found,
                      cases_that_would_settle(gains, gain, looks_worse ? -value : value + margin))};
}

}  // namespace assay
