// Where values fall along one side of a chart.
#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

namespace assay {

struct Tick {
  double value = 0;
  std::string text;
};

// Its ends are ticks, and there are few enough of those for a phone.
class Axis {
 public:
  // From 0 to a round number that is at least `most`. With `whole`, no tick is a fraction.
  static Axis from_zero(double most, bool whole = false);
  // The same, but logarithmic if the values are positive and so far apart that the small ones would merge.
  static Axis spanning(double least, double most);
  // For rates from 0 to 1.
  static Axis percent();

  double position(double value) const;  // from 0 to 1
  const std::vector<Tick>& ticks() const { return ticks_; }
  bool is_logarithmic() const { return logarithmic_; }

 private:
  Axis() = default;

  std::vector<Tick> ticks_;
  bool logarithmic_ = false;
};

// Of the values that an axis must hold.
struct Extent {
  double least = std::numeric_limits<double>::max();
  double most = 0;

  void add(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  Axis axis() const { return Axis::spanning(std::min(least, most), most); }
};

// "12,500"
std::string format_count(std::size_t count);

}  // namespace assay
