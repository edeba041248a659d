#include "harness/analysis/intervals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <tuple>

#include "harness/base/random.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::uint64_t kSeed = 0;
constexpr std::size_t kResamples = 2000;

struct Range {
  double low = 0;
  double high = 0;
};

Figure too_few_cases(double value, std::size_t cases) {
  return {.value = value,
          .reason = fmt::format("{} too few for an interval, which needs {}",
                                counted(cases, "distinct case") + (cases == 1 ? " is" : " are"),
                                kFewestCasesForInterval)};
}

Figure enclosing(double value, Range range) {
  return {.value = value, .low = std::min(range.low, value), .high = std::max(range.high, value)};
}

// What is left without 2.5% of the draws at each end.
Range middle_95(std::vector<double> draws) {
  const auto outside = (std::ssize(draws) / 40) - 1;
  const auto low = draws.begin() + outside;
  const auto high = draws.end() - 1 - outside;
  std::nth_element(draws.begin(), low, draws.end());
  std::nth_element(low + 1, high, draws.end());
  return {*low, *high};
}

// Stands in for the logarithm: it is as good near 1, only changes sign for a reciprocal, and needs no libm.
double to_scale(double ratio) { return (ratio - 1) / std::sqrt(ratio); }

double from_scale(double distance) {
  const double root = (distance + std::sqrt((distance * distance) + 4)) / 2;
  return root * root;
}

// A case relative to the sample's means. Sums of these lose no digits when the cases' ratios are alike.
struct Residual {
  double a = 0;       // a over its mean
  double excess = 0;  // b over its mean, less `a`
};

// Of a sample or a resample.
class RatioSums {
 public:
  void add(const Residual& item) {
    count_ += 1;
    a_ += item.a;
    excess_ += item.excess;
    a_a_ += item.a * item.a;
    a_excess_ += item.a * item.excess;
    excess_excess_ += item.excess * item.excess;
  }

  // The ratio's standard error over the ratio, by the delta method.
  double relative_error() const {
    const double shift = excess_ / a_;
    const double squares = excess_excess_ - (2 * shift * a_excess_) + (shift * shift * a_a_);
    return std::sqrt(std::max(squares, 0.0) * count_ / (count_ - 1)) / (a_ + excess_);
  }

  // How many standard errors this ratio lies from the whole sample's.
  double studentised() const {
    const double ratio = 1 + (excess_ / a_);
    const double error = relative_error();
    if (ratio > 0 && error > 0) return to_scale(ratio) / error;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return ratio > 1 ? kInfinity : (ratio < 1 ? -kInfinity : 0);
  }

 private:
  double count_ = 0;
  double a_ = 0;
  double excess_ = 0;
  double a_a_ = 0;
  double a_excess_ = 0;
  double excess_excess_ = 0;
};

Range studentised_quantiles(std::span<const Residual> cases) {
  Random random(kSeed);
  std::vector<double> draws(kResamples);
  for (double& draw : draws) {
    RatioSums sums;
    for (std::size_t i = 0; i < cases.size(); ++i) sums.add(cases[random.below(cases.size())]);
    draw = sums.studentised();
  }
  return middle_95(std::move(draws));
}

Range ratio_interval(std::span<const CasePair> cases, const CasePair& total) {
  const auto count = static_cast<double>(cases.size());
  const double value = total.b / total.a;
  std::vector<Residual> residuals;
  residuals.reserve(cases.size());
  RatioSums sums;
  Range seen{value, value};
  for (const auto& [a, b] : cases) {
    const double relative_a = a / total.a * count;
    residuals.push_back({relative_a, (b / total.b * count) - relative_a});
    sums.add(residuals.back());
    seen = {std::min(seen.low, b / a), std::max(seen.high, b / a)};
  }
  const double error = sums.relative_error();
  const double quantile = student_quantile(count - 1);
  const double factor = from_scale(quantile * error);
  const Range student{value / factor, value * factor};
  if (cases.size() > kMostCasesToResample || error == 0) return student;

  // A small sample shows less of a long tail than there is, so its resamples reach too short a way.
  const double expanded = error * quantile / kNormalQuantile;
  const Range reach = studentised_quantiles(residuals);
  // A resample without the one odd case has next to no spread, and would push an end out without bound.
  const double low = std::max(value / from_scale(std::max(reach.high, 0.0) * expanded), seen.low);
  const double high = std::min(value * from_scale(std::max(-reach.low, 0.0) * expanded), seen.high);
  return {std::min(low, student.low), std::max(high, student.high)};
}

CaseScore sum_of(std::span<const CaseScore> cases) {
  CaseScore total{0, 0};
  for (const CaseScore& item : cases) total += item;
  return total;
}

// A sample cannot show a kind of case that it missed, so one more case joins the pool. Each resample is
// scored twice: with that case at the worst, and at the best.
Range resampled_share(std::span<const CaseScore> cases, double worst, double usual_whole) {
  Random random(kSeed);
  const std::size_t pool = cases.size() + 1;
  std::vector<double> draws;
  draws.reserve(2 * kResamples);
  for (std::size_t resample = 0; resample < kResamples; ++resample) {
    double right = 0;
    double whole = 0;
    double unseen = 0;
    for (std::size_t i = 0; i < pool; ++i) {
      if (const std::size_t drawn = random.below(pool); drawn < cases.size()) {
        right += cases[drawn].right;
        whole += cases[drawn].whole;
      } else {
        unseen += usual_whole;
      }
    }
    draws.push_back((right + (worst * unseen)) / (whole + unseen));
    draws.push_back((right + unseen) / (whole + unseen));
  }
  return middle_95(std::move(draws));
}

// The normal interval after two worst and two best cases are added, as Agresti and Coull's is.
Range large_sample_share(std::vector<CaseScore> cases, double worst, double usual_whole) {
  cases.insert(cases.end(), 2, CaseScore{worst * usual_whole, usual_whole});
  cases.insert(cases.end(), 2, CaseScore{usual_whole, usual_whole});
  const CaseScore total = sum_of(cases);
  const double centre = total.right / total.whole;
  double squares = 0;
  for (const CaseScore& item : cases) {
    const double residual = item.right - (centre * item.whole);
    squares += residual * residual;
  }
  const double reach = kNormalQuantile * std::sqrt(squares) / total.whole;
  return {std::max(centre - reach, worst), std::min(centre + reach, 1.0)};
}

// The sum of `right` over the sum of `whole`, where each case's share lies from `worst` to 1.
Figure estimate_share(std::vector<CaseScore> cases, double worst) {
  if (cases.empty()) return {.reason = "no case is graded"};
  std::ranges::sort(cases, {}, [](const CaseScore& item) { return std::tuple(item.right, item.whole); });
  const CaseScore total = sum_of(cases);
  const double value = total.right / total.whole;
  if (cases.size() < kFewestCasesForInterval) return too_few_cases(value, cases.size());
  const double usual_whole = total.whole / static_cast<double>(cases.size());
  if (cases.size() <= kMostCasesToResample)
    return enclosing(value, resampled_share(cases, worst, usual_whole));
  return enclosing(value, large_sample_share(std::move(cases), worst, usual_whole));
}

ScorePair sum_of(std::span<const ScorePair> cases) {
  ScorePair total{{0, 0}, {0, 0}};
  for (const ScorePair& item : cases) {
    total.a += item.a;
    total.b += item.b;
  }
  return total;
}

double difference_of(const ScorePair& total) {
  return (total.b.right / total.b.whole) - (total.a.right / total.a.whole);
}

// Student's interval by the delta method, after a case that only a gets right and one that only b does are
// added.
Range share_difference_interval(std::vector<ScorePair> cases) {
  const auto count = static_cast<double>(cases.size());
  ScorePair total = sum_of(cases);
  const double usual = (total.a.whole + total.b.whole) / (2 * count);
  cases.push_back({{usual, usual}, {0, usual}});
  cases.push_back({{0, usual}, {usual, usual}});
  total = sum_of(cases);
  const auto pull = [](const CaseScore& item, const CaseScore& all) {
    return (item.right - (all.right / all.whole * item.whole)) / all.whole;
  };
  double squares = 0;
  for (const ScorePair& item : cases) {
    const double residual = pull(item.b, total.b) - pull(item.a, total.a);
    squares += residual * residual;
  }
  const double reach = student_quantile(count - 1) * std::sqrt(squares);
  return {std::max(difference_of(total) - reach, -1.0), std::min(difference_of(total) + reach, 1.0)};
}

}  // namespace

// By Fisher's series in 1 / degrees.
double student_quantile(double degrees) {
  return kNormalQuantile +
         ((2.372271 + ((2.822499 + ((2.555850 + (1.589534 / degrees)) / degrees)) / degrees)) / degrees);
}

Figure estimate_share_difference(std::vector<ScorePair> cases) {
  // The scores are whole numbers, so their sums are exact; the squares' are not.
  std::ranges::sort(cases, {}, [](const ScorePair& item) {
    return std::tuple(item.a.right, item.a.whole, item.b.right, item.b.whole);
  });
  const ScorePair total = sum_of(cases);
  if (total.a.whole == 0 || total.b.whole == 0) return {.reason = "nothing was expected or given"};
  if (cases.size() < kFewestCasesForInterval) return too_few_cases(difference_of(total), cases.size());
  return enclosing(difference_of(total), share_difference_interval(std::move(cases)));
}

Figure estimate_ratio(std::vector<CasePair> cases) {
  if (cases.empty()) return {.reason = "no case was timed on both sides"};
  // This order is the same with the sides swapped, so the interval is then the reciprocal.
  std::ranges::sort(cases, {}, [](const CasePair& item) {
    return std::tuple(std::min(item.a, item.b), std::max(item.a, item.b), item.a);
  });
  CasePair total;
  for (const CasePair& item : cases) total += item;
  const double value = total.b / total.a;
  if (std::min(cases.front().a, cases.front().b) <= 0 || !std::isfinite(value * value * total.a)) {
    return {.reason = "a latency is zero or out of range"};
  }
  if (cases.size() < kFewestCasesForInterval) return too_few_cases(value, cases.size());
  return enclosing(value, ratio_interval(cases, total));
}

Figure estimate_accuracy(std::vector<CaseScore> cases) { return estimate_share(std::move(cases), 0); }

Figure estimate_accuracy_difference(std::vector<CaseScore> differences) {
  return estimate_share(std::move(differences), -1);
}

}  // namespace assay
