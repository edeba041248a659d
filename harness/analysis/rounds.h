// Two routes, each started afresh in several rounds. docs/ci-gate.md specifies the interval.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/analysis/intervals.h"

namespace assay {

// By round, then by distinct case; every round has the same cases.
using RoundLatencies = std::vector<std::vector<CasePair>>;

inline constexpr std::size_t kPilotRounds = 4;
inline constexpr std::size_t kMostRounds = 40;  // unless the user says how many

// The ratio's two sources of error, each as the variance of its logarithm from a single round or case.
struct RatioNoise {
  double of_a_round = 0;
  double of_a_case = 0;
  std::size_t rounds = 0;
  std::size_t cases = 0;

  // The standard error of the logarithm, and half its 95% interval.
  double error() const;
  double reach() const;
};

struct RoundsRatio {
  Figure figure;  // b's mean latency over a's
  RatioNoise noise;
};

RoundsRatio estimate_over_rounds(const RoundLatencies& latencies);

// Whether equal routes would now pass a gate with this margin nearly always, or no more rounds could help. It
// looks at the noise and never at the ratio, so stopping by it favours neither side.
bool has_enough_rounds(RatioNoise noise, double margin);

}  // namespace assay
