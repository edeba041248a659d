// Whether a confidence of 80% is right 80% of the time. docs/statistics.md gives the rules.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace assay {

inline constexpr std::size_t kReliabilityBins = 10;
inline constexpr double kLowestTemperature = 0.01;
inline constexpr double kHighestTemperature = 100;

// One graded field of one row.
struct Forecast {
  std::size_t unit = 0;              // as GradedAnswer's: equal cases stay in one fold
  std::span<const double> logits;    // each option's log-likelihood less the best one's
  std::size_t best = 0;              // the option that was chosen
  std::optional<std::size_t> label;  // the expected option; absent if it is none of them
};

// The forecasts whose confidence is above `low` and at most `high`.
struct ReliabilityBin {
  double low = 0;
  double high = 0;
  std::size_t count = 0;
  std::optional<double> confidence;  // the mean; both are absent in an empty bin
  std::optional<double> accuracy;
};

struct Reliability {
  double ece = 0;                    // expected calibration error of the top label
  double brier = 0;                  // summed over the options: from 0 to 2
  std::vector<ReliabilityBin> bins;  // kReliabilityBins of them
};

struct TemperatureFit {
  double temperature = 1;  // fitted on every case: the one to use on new texts
  bool at_limit = false;   // it is kLowestTemperature or kHighestTemperature, so it means little
  std::vector<double> fold_temperatures;  // each fitted without its fold
  Reliability out_of_fold;                // every forecast at its own fold's temperature
};

// What is kept if only forecasts of at least `threshold` confidence are accepted.
struct CoveragePoint {
  double level = 0;     // the share that was asked for
  double coverage = 0;  // the share that is kept: more than `level` where confidences tie
  double threshold = 0;
  double accuracy = 0;
};

struct Calibration {
  std::size_t forecasts = 0;
  Reliability raw;
  std::optional<TemperatureFit> fitted;  // absent with fewer cases than folds
  std::vector<CoveragePoint> coverage;   // at 10%, 20% ... 100%
};

// For both, `forecasts` is not empty.
std::vector<CoveragePoint> coverage_of(std::span<const Forecast> forecasts);
Calibration calibration_of(std::span<const Forecast> forecasts);

}  // namespace assay
