#include "harness/analysis/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

#include "harness/analysis/figure.h"
#include "harness/base/random.h"

namespace assay {
namespace {

constexpr std::size_t kFolds = 5;
constexpr std::uint64_t kFoldSeed = 42;
constexpr std::size_t kCoverageLevels = 10;
constexpr double kSameConfidence = 1e-12;  // equal scores in another order differ by rounding

// The fit is of the sharpness, 1 / temperature, in which the log loss is convex.
constexpr double kLeastSharpness = 1 / kHighestTemperature;
constexpr double kMostSharpness = 1 / kLowestTemperature;
constexpr int kMostSteps = 200;
constexpr double kLastStep = 1e-4;  // relative; Newton's method leaves about its square as the error

double weight_of(double logit, double sharpness) { return logit == 0 ? 1 : std::exp(logit * sharpness); }

struct Guess {
  double confidence = 0;
  bool correct = false;
};

class ReliabilitySums {
 public:
  Guess add(const Forecast& forecast, double sharpness) {
    double total = 0;
    double squares = 0;
    double on_label = 0;
    for (std::size_t i = 0; i < forecast.logits.size(); ++i) {
      const double weight = weight_of(forecast.logits[i], sharpness);
      total += weight;
      if (i == forecast.label) {
        on_label = weight;
      } else {
        squares += weight * weight;
      }
    }
    brier_ += (squares + ((total - on_label) * (total - on_label))) / (total * total);
    const Guess guess{1 / total, forecast.best == forecast.label};
    const auto above = static_cast<std::size_t>(std::ceil(guess.confidence * kReliabilityBins));
    Bin& bin = bins_[std::clamp<std::size_t>(above, 1, kReliabilityBins) - 1];
    ++bin.count;
    bin.correct += guess.correct ? 1 : 0;
    bin.confidence += guess.confidence;
    ++count_;
    return guess;
  }

  std::vector<Guess> add_all(std::span<const Forecast> forecasts) {
    std::vector<Guess> guesses;
    guesses.reserve(forecasts.size());
    for (const Forecast& forecast : forecasts) guesses.push_back(add(forecast, 1));
    return guesses;
  }

  Reliability result() const {
    Reliability reliability{.brier = brier_ / static_cast<double>(count_)};
    for (std::size_t i = 0; i < kReliabilityBins; ++i) {
      const Bin& sums = bins_[i];
      ReliabilityBin bin{fraction_of(i, kReliabilityBins), fraction_of(i + 1, kReliabilityBins), sums.count};
      if (sums.count > 0) {
        bin.confidence = sums.confidence / static_cast<double>(sums.count);
        bin.accuracy = fraction_of(sums.correct, sums.count);
      }
      reliability.ece +=
          std::abs(static_cast<double>(sums.correct) - sums.confidence) / static_cast<double>(count_);
      reliability.bins.push_back(bin);
    }
    return reliability;
  }

 private:
  struct Bin {
    std::size_t count = 0;
    std::size_t correct = 0;
    double confidence = 0;
  };

  std::array<Bin, kReliabilityBins> bins_{};
  std::size_t count_ = 0;
  double brier_ = 0;
};

// No threshold can part equal confidences, so each level takes all of a tie.
std::vector<CoveragePoint> coverage_of_guesses(std::vector<Guess> guesses) {
  std::ranges::sort(guesses, std::greater(), &Guess::confidence);
  std::vector<CoveragePoint> points;
  std::size_t kept = 0;
  std::size_t correct = 0;
  const auto next_is_tied = [&] {
    return kept < guesses.size() &&
           guesses[kept - 1].confidence - guesses[kept].confidence <= kSameConfidence;
  };
  for (std::size_t level = 1; level <= kCoverageLevels; ++level) {
    while (kept * kCoverageLevels < level * guesses.size() || next_is_tied())
      correct += guesses[kept++].correct ? 1 : 0;
    points.push_back({.level = fraction_of(level, kCoverageLevels),
                      .coverage = fraction_of(kept, guesses.size()),
                      .threshold = guesses[kept - 1].confidence,
                      .accuracy = fraction_of(correct, kept)});
  }
  return points;
}

using Fold = std::vector<const Forecast*>;

// The cases are shuffled and dealt out. Empty if they are fewer than the folds.
std::vector<Fold> deal(std::span<const Forecast> forecasts) {
  std::vector<std::size_t> cases;
  for (const Forecast& forecast : forecasts) {
    if (cases.empty() || cases.back() != forecast.unit) cases.push_back(forecast.unit);
  }
  std::ranges::sort(cases);
  cases.erase(std::ranges::unique(cases).begin(), cases.end());
  if (cases.size() < kFolds) return {};

  Random(kFoldSeed).shuffle(cases);
  std::vector<std::size_t> fold_of(std::ranges::max(cases) + 1);
  for (std::size_t i = 0; i < cases.size(); ++i) fold_of[cases[i]] = i % kFolds;
  std::vector<Fold> dealt(kFolds);
  for (const Forecast& forecast : forecasts) dealt[fold_of[forecast.unit]].push_back(&forecast);
  return dealt;
}

// The log loss's derivatives with respect to the sharpness.
struct Slope {
  double first = 0;
  double second = 0;
  double at_infinity = 0;  // the limit of `first`: 0 if every label has the best score
  bool flat = true;        // no forecast prefers any option

  Slope operator+(const Slope& other) const {
    return {first + other.first, second + other.second, at_infinity + other.at_infinity, flat && other.flat};
  }
};

Slope slope_of(const Fold& fold, double sharpness) {
  Slope slope;
  for (const Forecast* forecast : fold) {
    if (!forecast->label) continue;  // its loss is infinite at every temperature
    double total = 0;
    double sum = 0;
    double squares = 0;
    for (const double logit : forecast->logits) {
      const double weight = weight_of(logit, sharpness);
      total += weight;
      sum += weight * logit;
      squares += weight * logit * logit;
      slope.flat = slope.flat && logit == 0;
    }
    const double mean = sum / total;
    const double on_label = forecast->logits[*forecast->label];
    slope.first += mean - on_label;
    slope.second += (squares / total) - (mean * mean);
    slope.at_infinity -= on_label;
  }
  return slope;
}

// Keeps each fold's last slope, so that copies of it after the fit on every fold start with no pass.
class TrainingSet {
 public:
  explicit TrainingSet(std::span<const Fold> folds) : folds_(folds), slopes_(folds.size()) {}

  // Newton's method inside a bracket, from where the last fit ended.
  double fit(std::optional<std::size_t> held_out) {
    std::optional<double> below;
    std::optional<double> above;
    double sharpness = sharpness_.value_or(1);
    for (int step = 0; step < kMostSteps; ++step) {
      const Slope here = slope(sharpness, held_out);
      if (here.flat) return 1;
      if (here.at_infinity == 0) return kMostSharpness;
      if (sharpness == (here.first > 0 ? kLeastSharpness : kMostSharpness)) return sharpness;
      (here.first > 0 ? above : below) = sharpness;
      const double curvature = std::max(here.second, std::numeric_limits<double>::min());
      const double next = std::clamp(sharpness - (here.first / curvature), kLeastSharpness, kMostSharpness);
      if (std::abs(next - sharpness) < kLastStep * sharpness) return next;
      const bool inside = (!below || next > *below) && (!above || next < *above);
      sharpness = inside ? next : std::sqrt(below.value_or(kLeastSharpness) * above.value_or(kMostSharpness));
    }
    return sharpness;
  }

 private:
  Slope slope(double sharpness, std::optional<std::size_t> held_out) {
    Slope total;
    for (std::size_t i = 0; i < folds_.size(); ++i) {
      if (i == held_out) continue;
      if (sharpness != sharpness_) slopes_[i] = slope_of(folds_[i], sharpness);
      total = total + slopes_[i];
    }
    sharpness_ = sharpness;
    return total;
  }

  std::span<const Fold> folds_;
  std::vector<Slope> slopes_;
  std::optional<double> sharpness_;
};

TemperatureFit fit_temperature(std::span<const Fold> folds) {
  TrainingSet everything(folds);
  const double sharpness = everything.fit(std::nullopt);
  TemperatureFit fit{.temperature = 1 / sharpness,
                     .at_limit = sharpness == kLeastSharpness || sharpness == kMostSharpness};
  ReliabilitySums sums;
  for (std::size_t i = 0; i < folds.size(); ++i) {
    const double without_fold = TrainingSet(everything).fit(i);
    fit.fold_temperatures.push_back(1 / without_fold);
    for (const Forecast* forecast : folds[i]) sums.add(*forecast, without_fold);
  }
  fit.out_of_fold = sums.result();
  return fit;
}

}  // namespace

std::vector<CoveragePoint> coverage_of(std::span<const Forecast> forecasts) {
  return coverage_of_guesses(ReliabilitySums().add_all(forecasts));
}

Calibration calibration_of(std::span<const Forecast> forecasts) {
  ReliabilitySums sums;
  std::vector<Guess> guesses = sums.add_all(forecasts);
  Calibration calibration{.forecasts = forecasts.size(),
                          .raw = sums.result(),
                          .coverage = coverage_of_guesses(std::move(guesses))};
  if (const std::vector<Fold> dealt = deal(forecasts); !dealt.empty())
    calibration.fitted = fit_temperature(dealt);
  return calibration;
}

}  // namespace assay
