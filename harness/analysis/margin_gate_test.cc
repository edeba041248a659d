#include "harness/analysis/margin_gate.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numbers>

#include "harness/base/random.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Judged = GateResult::Kind;

// Box and Muller's.
double spread_by(double deviation, Random& random) {
  const auto uniform = [&] { return (static_cast<double>(random.below(1U << 30U)) + 0.5) / (1U << 30U); };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return std::exp(deviation * radius * std::cos(2 * std::numbers::pi * uniform()));
}

struct Simulated {
  std::map<Judged, double> shares;
  double mean_rounds = 0;
  double coverage = 0;
};

// Twelve unlike cases. Each process drifts by 10%, and each latency by 5% more.
Simulated simulate_gate(double slowdown, std::optional<std::size_t> fixed_rounds = std::nullopt) {
  constexpr int kTrials = 2000;
  Random random(7);
  Simulated result;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> usual(12);
    for (double& ms : usual) ms = 100 * spread_by(0.5, random);
    RoundLatencies rounds;
    const auto is_done = [&] {
      if (fixed_rounds) return rounds.size() == *fixed_rounds;
      return !rounds.empty() && has_enough_rounds(estimate_over_rounds(rounds).noise, 0.1);
    };
    while (!is_done()) {
      const double drift_a = spread_by(0.1, random);
      const double drift_b = spread_by(0.1, random) * slowdown;
      std::vector<CasePair>& round = rounds.emplace_back();
      for (const double ms : usual)
        round.push_back({ms * drift_a * spread_by(0.05, random), ms * drift_b * spread_by(0.05, random)});
    }
    const RoundsRatio ratio = estimate_over_rounds(rounds);
    result.shares[judge_slowdown(ratio, 0.1).kind] += 1.0 / kTrials;
    result.mean_rounds += static_cast<double>(rounds.size()) / kTrials;
    if (ratio.figure.low <= slowdown && slowdown <= ratio.figure.high) result.coverage += 1.0 / kTrials;
  }
  fmt::print("{:g} times as slow: {:.1f} rounds, {:.3f} pass, {:.3f} worse, {:.3f} covered\n", slowdown,
             result.mean_rounds, result.shares[Judged::kPassed], result.shares[Judged::kWorse],
             result.coverage);
  return result;
}

TEST(SlowdownGate, EqualRoutesPassDespiteDrift) {
  Simulated equal = simulate_gate(1);
  EXPECT_GE(equal.shares[Judged::kPassed], 0.9);
  EXPECT_LE(equal.shares[Judged::kWorse], 0.05);
  EXPECT_GE(equal.coverage, 0.93);
  EXPECT_GE(simulate_gate(1, 26).shares[Judged::kPassed], 0.88);
}

TEST(SlowdownGate, ASlowerRouteDoesNot) {
  Simulated slower = simulate_gate(1.3);
  EXPECT_LT(slower.shares[Judged::kPassed], 0.01);
  EXPECT_GT(slower.shares[Judged::kWorse], 0.95);
  EXPECT_LT(simulate_gate(1.1).shares[Judged::kPassed], 0.05);
}

TEST(SlowdownGate, OneCaseHasStudentsIntervalOverTheRounds) {
  // The ratios 0.9, 1.0, 1.1, 0.9, 1.0 and 1.1 have a deviation of 0.0894, and t is 2.5706 for 5 degrees.
  RoundLatencies rounds;
  for (const double ms : {90, 100, 110, 90, 100, 110}) rounds.push_back({{100, ms}});
  const RoundsRatio ratio = estimate_over_rounds(rounds);
  EXPECT_NEAR(std::log(ratio.figure.high.value_or(0)), 2.5706 * 0.08944 / std::sqrt(6), 1e-4);
  // 2.131 × 0.0894 / √16 is the first below ln 1.05.
  EXPECT_THAT(judge_slowdown(ratio, 0.05).message, AllOf(HasSubstr("too few"), HasSubstr("about 16 rounds")));
}

TEST(SlowdownGate, AsksForCasesWhereRoundsCannotHelp) {
  const RoundsRatio ratio = estimate_over_rounds(RoundLatencies(4, {{100, 70}, {100, 100}, {100, 130}}));
  EXPECT_TRUE(has_enough_rounds(ratio.noise, 0.1));
  EXPECT_THAT(judge_slowdown(ratio, 0.1).message, testing::ContainsRegex("about 4. cases"));
}

std::vector<CaseScore> gains_of(std::size_t cases, std::size_t lost, std::size_t won) {
  std::vector<CaseScore> gains(cases - lost - won, {0, 1});
  gains.insert(gains.end(), lost, {-1, 1});
  gains.insert(gains.end(), won, {1, 1});
  return gains;
}

TEST(AccuracyGate, TellsWorseFromTooFew) {
  EXPECT_EQ(judge_accuracy_drop(gains_of(3, 0, 1), 0).kind, Judged::kPassed);
  EXPECT_EQ(judge_accuracy_drop(gains_of(100, 1, 20), 0.02).kind, Judged::kPassed);
  EXPECT_EQ(judge_accuracy_drop(gains_of(3000, 30, 30), 0.02).kind, Judged::kPassed);
  EXPECT_EQ(judge_accuracy_drop(gains_of(100, 20, 1), 0.02).kind, Judged::kWorse);
  EXPECT_EQ(judge_accuracy_drop(gains_of(5, 1, 0), 0.02).kind, Judged::kTooFew);
  EXPECT_EQ(judge_accuracy_drop({}, 0.02).kind, Judged::kNotMeasured);
}

TEST(AccuracyGate, TheCasesThatItAsksForAreEnough) {
  const std::string message = judge_accuracy_drop(gains_of(100, 2, 2), 0.02).message;
  const std::size_t asked = std::stoul(message.substr(message.find("about ") + 6));
  EXPECT_EQ(judge_accuracy_drop(gains_of(asked, asked / 50, asked / 50), 0.02).kind, Judged::kPassed);
  EXPECT_EQ(judge_accuracy_drop(gains_of(asked / 2, asked / 100, asked / 100), 0.02).kind, Judged::kTooFew);
}

}  // namespace
}  // namespace assay
