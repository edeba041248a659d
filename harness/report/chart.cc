#include "harness/report/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr int kPlotHeight = 240;
constexpr int kLineHeight = 16;
constexpr std::size_t kLongestLabel = 40;

// A place on a chart: x from 0 to 1, and y in pixels from the top.
struct Spot {
  double x = 0;
  double y = 0;
};

class Pen {
 public:
  void move(Spot to) { step('M', to); }
  void draw(Spot to) { step(steps_.empty() ? 'M' : 'L', to); }
  void segment(Spot from, Spot to) {
    move(from);
    draw(to);
  }
  // The round ends of a very short stroke make a dot, whatever the chart's width.
  void dot(Spot at) {
    move(at);
    steps_ += "h.1";
  }
  void finish(Chart& chart, std::string style) {
    if (!steps_.empty()) chart.paths.push_back({std::move(style), std::exchange(steps_, {})});
  }

 private:
  void step(char command, Spot to) {
    fmt::format_to(std::back_inserter(steps_), "{}{} {}", command, std::lround(to.x * kPathWidth),
                   std::lround(to.y * kPathUnitsPerPixel));
  }

  std::string steps_;
};

std::string dots_style(std::size_t count, const std::string& colour) {
  if (count > 5000) return "dots crowd " + colour;
  return (count > 300 ? "dots many " : "dots ") + colour;
}

void add_x_axis(Chart& chart, const Axis& axis, bool with_grid) {
  const double bottom = chart.height;
  Pen grid;
  Pen line;
  line.segment({0, bottom}, {1, bottom});
  for (const Tick& tick : axis.ticks()) {
    const double x = axis.position(tick.value);
    if (with_grid) grid.segment({x, 0}, {x, bottom});
    line.segment({x, bottom}, {x, bottom + 4});
    chart.texts.push_back({"middle", x, bottom + 15, 0, tick.text});
  }
  grid.finish(chart, "grid");
  line.finish(chart, "axis");
  if (axis.is_logarithmic()) chart.x_title += ", logarithmic";
}

void add_y_axis(Chart& chart, const Axis& axis) {
  Pen grid;
  for (const Tick& tick : axis.ticks()) {
    const double y = (1 - axis.position(tick.value)) * chart.height;
    grid.segment({0, y}, {1, y});
    chart.texts.push_back({"end", 0, y, -8, tick.text});
  }
  grid.finish(chart, "grid");
  if (axis.is_logarithmic()) chart.y_title += ", logarithmic";
}

Axis axis_for(const std::vector<Strip>& strips) {
  Extent extent;
  for (const Strip& strip : strips) {
    for (const double value : strip.values) extent.add(value);
  }
  return extent.axis();
}

int strip_height(std::size_t dots) {
  if (dots > 300) return 56;
  return dots > 10 ? 24 : 9;
}

// Keeps labels apart at the narrowest width that a plot is read at.
class LabelPlacer {
 public:
  void place(Chart& chart, Spot at, const PlotSeries& series) {
    const std::string text = abbreviate(series.label, kLongestLabel);
    const double width = static_cast<double>(count_characters(text) + 2) * kCharacterWidth;
    const bool leftwards = at.x > 0.5;
    Box box{leftwards ? at.x - width : at.x, leftwards ? at.x : at.x + width, at.y - 13};
    // Further and further off, above and below in turn.
    for (int attempt = 0; attempt < 30; ++attempt) {
      const int lines = attempt / 2;
      const double y = at.y + ((attempt % 2 == 0 ? -1 : 1) * (13 + (lines * kLineHeight)));
      if (y < 0 || y > chart.height - 8 || !is_free({box.left, box.right, y})) continue;
      box.y = y;
      break;
    }
    taken_.push_back(box);
    if (std::abs(box.y - at.y) > kLineHeight) {
      Pen leader;
      leader.segment(at, {at.x, box.y});
      leader.finish(chart, "leader " + series.colour);
    }
    chart.texts.push_back(
        {fmt::format("{}{}{}", series.colour.empty() ? "" : "label ", series.colour, leftwards ? " end" : ""),
         at.x, box.y, leftwards ? -7 : 7, text});
  }

 private:
  static constexpr double kCharacterWidth = 7.5 / 290;

  struct Box {
    double left = 0;
    double right = 0;
    double y = 0;
  };

  bool is_free(const Box& box) const {
    return std::ranges::none_of(taken_, [&](const Box& other) {
      return box.left < other.right && other.left < box.right && std::abs(box.y - other.y) < kLineHeight - 1;
    });
  }

  std::vector<Box> taken_;
};

}  // namespace

Chart strip_chart(Chart words, const std::vector<Strip>& strips) {
  const Axis axis = axis_for(strips);
  Chart marks;
  Pen means;
  int top = 0;
  for (const Strip& strip : strips) {
    if (!strip.heading.empty()) {
      top += top == 0 ? 0 : 6;
      marks.texts.push_back({"row", 0, top + 8.0, 0, abbreviate(strip.heading, kLongestLabel)});
      top += kLineHeight + 2;
    }
    if (!strip.label.empty()) {
      marks.texts.push_back(
          {"label " + strip.colour, 0, top + 8.0, 0, abbreviate(strip.label, kLongestLabel)});
      top += kLineHeight + 6;
    }
    const int height = strip_height(strip.values.size());
    Pen dots;
    // Steps of the golden ratio spread any number of dots evenly, and the same way each time.
    double spread = 0.5;
    for (const double value : strip.values) {
      dots.dot({axis.position(value), top + 2 + (spread * (height - 4))});
      spread = std::fmod(spread + 0.6180339887498949, 1.0);
    }
    dots.finish(marks, dots_style(strip.values.size(), strip.colour));
    if (strip.mean) {
      const double x = axis.position(*strip.mean);
      means.segment({x, top - 3.0}, {x, top + height + 3.0});
    }
    top += height + (strip.label.empty() ? 0 : 10);
  }
  means.finish(marks, "mean");

  Chart chart = std::move(words);
  chart.height = top + 6;
  add_x_axis(chart, axis, true);
  std::ranges::move(marks.paths, std::back_inserter(chart.paths));
  std::ranges::move(marks.texts, std::back_inserter(chart.texts));
  return chart;
}

Chart ranked_chart(Chart words, const std::vector<RankedRow>& rows, const std::vector<Guide>& guides) {
  constexpr int kRowHeight = 44;
  constexpr std::size_t kLongestRowLabel = 28;
  const Axis axis = Axis::percent();
  const int top = static_cast<int>(guides.size()) * kLineHeight;
  Chart chart = std::move(words);
  chart.height = top + (static_cast<int>(rows.size()) * kRowHeight);
  add_x_axis(chart, axis, true);
  Pen pen;
  double y = kLineHeight / 2.0;
  for (const Guide& guide : guides) {
    const double x = axis.position(guide.share);
    pen.segment({x, y - 6}, {x, static_cast<double>(top)});
    // It leaves out each row's line of text.
    for (int below = top + kRowHeight; below <= chart.height; below += kRowHeight)
      pen.segment({x, below - 22.0}, {x, static_cast<double>(below)});
    chart.texts.push_back({x > 0.5 ? "end" : "", x, y, x > 0.5 ? -5 : 5, guide.label});
    y += kLineHeight;
  }
  pen.finish(chart, "guide");
  y = top + 12;
  for (const RankedRow& row : rows) {
    pen.segment({0, y - 12}, {1, y - 12});
    pen.finish(chart, "grid");
    chart.texts.push_back({"label " + row.colour, 0, y, 0, abbreviate(row.label, kLongestRowLabel)});
    chart.texts.push_back({"row end", 1, y, 0, row.note});
    const auto at = [&](std::optional<double> share) {
      return Spot{axis.position(share.value_or(0)), y + 18};
    };
    if (row.share.low) pen.segment(at(row.share.low), at(row.share.high));
    pen.finish(chart, "whisker " + row.colour);
    pen.dot(at(row.share.value));
    pen.finish(chart, "marker " + row.colour);
    y += kRowHeight;
  }
  return chart;
}

Chart xy_chart(Chart words, const Axis& x, const Axis& y, const std::vector<PlotSeries>& series) {
  Chart chart = std::move(words);
  chart.height = kPlotHeight;
  add_y_axis(chart, y);
  add_x_axis(chart, x, false);
  const auto spot = [&](PlotPoint point) {
    return Spot{x.position(point.x), (1 - y.position(point.y)) * kPlotHeight};
  };
  LabelPlacer labels;
  for (const PlotSeries& item : series) {
    Pen pen;
    for (const PlotPoint point : item.dots) pen.dot(spot(point));
    pen.finish(chart, dots_style(item.dots.size(), item.colour));
    for (const PlotPoint point : item.line) pen.draw(spot(point));
    pen.finish(chart, item.colour.empty() ? "guide" : "line " + item.colour);
    for (const std::vector<PlotPoint>* points : {&item.line, &item.dots}) {
      if (points->empty() || item.label.empty()) continue;
      Spot anchor = spot(points->back());
      // Above a cloud's last third, so that the label hides none of its dots.
      if (points == &item.dots) {
        for (const PlotPoint point : item.dots) {
          if (std::abs(spot(point).x - anchor.x) < 1.0 / 3) anchor.y = std::min(anchor.y, spot(point).y);
        }
      }
      labels.place(chart, anchor, item);
      break;
    }
  }
  return chart;
}

}  // namespace assay
