#include "harness/analysis/rounds.h"

#include <cmath>
#include <span>

namespace assay {
namespace {

// By the delta method: each part's pull on the logarithm of the ratio of the totals.
double variance_of_parts(std::span<const CasePair> parts, const CasePair& total) {
  if (parts.size() < 2) return 0;
  const auto count = static_cast<double>(parts.size());
  double squares = 0;
  for (const CasePair& part : parts)
    squares += std::pow(count * ((part.b / total.b) - (part.a / total.a)), 2);
  return squares / (count - 1);
}

// At 95%, with Wilson and Hilferty's quantile of chi-squared.
double upper_bound_of_variance(double variance, std::size_t count) {
  const double ninth = 2 / (9 * static_cast<double>(count - 1));
  return variance / std::pow(1 - ninth - (1.645 * std::sqrt(ninth)), 3);
}

}  // namespace

double RatioNoise::error() const {
  return std::sqrt((of_a_round / static_cast<double>(rounds)) + (of_a_case / static_cast<double>(cases)));
}

// With Satterthwaite's degrees of freedom.
double RatioNoise::reach() const {
  const auto weight = [](double variance, std::size_t count) {
    const auto n = static_cast<double>(count);
    return count < 2 ? 0 : std::pow(variance / n, 2) / (n - 1);
  };
  const double weights = weight(of_a_round, rounds) + weight(of_a_case, cases);
  return weights > 0 ? student_quantile(std::pow(error(), 4) / weights) * error() : 0;
}

RoundsRatio estimate_over_rounds(const RoundLatencies& latencies) {
  if (latencies.empty() || latencies.front().empty())
    return {.figure = {.reason = "no case was answered in every round"}};
  std::vector<CasePair> rounds(latencies.size());
  std::vector<CasePair> cases(latencies.front().size());
  CasePair total;
  for (std::size_t round = 0; round < rounds.size(); ++round) {
    for (std::size_t item = 0; item < cases.size(); ++item) {
      for (CasePair* sum : {&rounds[round], &cases[item], &total}) *sum += latencies[round][item];
    }
  }
  if (total.a <= 0 || total.b <= 0) return {.figure = {.reason = "a latency is zero"}};
  RoundsRatio ratio{.figure = {.value = total.b / total.a, .count = cases.size()},
                    .noise = {variance_of_parts(rounds, total), variance_of_parts(cases, total),
                              rounds.size(), cases.size()}};
  if (rounds.size() < 2) {
    ratio.figure.reason = "one round is too few for an interval";
    return ratio;
  }
  ratio.figure.low = total.b / total.a / std::exp(ratio.noise.reach());
  ratio.figure.high = total.b / total.a * std::exp(ratio.noise.reach());
  return ratio;
}

bool has_enough_rounds(RatioNoise noise, double margin) {
  constexpr double kQuantileOfPower = 0.842;  // at 80%, if the noise is as bad as it may be
  if (noise.rounds == 0 || noise.rounds >= kMostRounds) return true;
  if (noise.rounds < kPilotRounds || noise.rounds % 2 != 0) return false;  // each side goes first as often
  // Stopping after a few rounds that happen to agree would give too short an interval.
  noise.of_a_round = upper_bound_of_variance(noise.of_a_round, noise.rounds);
  RatioNoise at_the_cap = noise;
  at_the_cap.rounds = kMostRounds;
  const bool is_up_to_the_cases = noise.reach() <= 1.02 * at_the_cap.reach();
  return noise.reach() + (kQuantileOfPower * noise.error()) <= std::log1p(margin) || is_up_to_the_cases;
}

}  // namespace assay
