#include "harness/report/axis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr double kMostSteps = 5;
constexpr double kWidestLinearRange = 30;
// Keeps the figures of a damaged run from overflowing an axis.
constexpr double kSmallest = 1e-6;
constexpr double kLargest = 1e15;

std::string tick_text(double value) {
  return value < 1000 ? fmt::format("{:g}", value)
                      : format_count(static_cast<std::size_t>(std::round(value)));
}

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (power * factor >= least * (1 - 1e-9)) return power * factor;
  }
  return power * 10;
}

}  // namespace

Axis Axis::from_zero(double most, bool whole) {
  most = most > kSmallest ? std::min(most, kLargest) : 1;
  const double step = std::max(round_step(most / kMostSteps), whole ? 1.0 : 0.0);
  const int steps = static_cast<int>(std::ceil((most / step) - 1e-9));
  Axis axis;
  for (int i = 0; i <= steps; ++i) axis.ticks_.push_back({i * step, tick_text(i * step)});
  return axis;
}

Axis Axis::spanning(double least, double most) {
  if (least < kSmallest || most > kLargest || most <= least * kWidestLinearRange) return from_zero(most);
  Axis axis;
  axis.logarithmic_ = true;
  const int last = static_cast<int>(std::ceil(std::log10(most)));
  for (int power = static_cast<int>(std::floor(std::log10(least))); power <= last; ++power) {
    axis.ticks_.push_back({std::pow(10, power), tick_text(std::pow(10, power))});
  }
  return axis;
}

Axis Axis::percent() {
  Axis axis = from_zero(1);
  for (Tick& tick : axis.ticks_) tick.text = fmt::format("{:g}%", tick.value * 100);
  return axis;
}

double Axis::position(double value) const {
  const double low = ticks_.front().value;
  const double high = ticks_.back().value;
  value = std::isnan(value) ? low : std::clamp(value, low, high);
  return logarithmic_ ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

std::string format_count(std::size_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

}  // namespace assay
