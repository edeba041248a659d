// Lays charts out as paths and texts. Their height is fixed and their width is the reader's, so that they
// fit a phone with no script and no small print.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/figure.h"
#include "harness/report/axis.h"

namespace assay {

inline constexpr int kPathWidth = 4000;
inline constexpr int kPathUnitsPerPixel = 4;

// A style is a list of classes in page.css.
struct ChartPath {
  std::string style;
  std::string steps;  // SVG path data
};

struct ChartText {
  std::string style;
  double x = 0;  // from 0 to 1
  double y = 0;  // in pixels, as is dx
  int dx = 0;
  std::string text;
};

struct Chart {
  std::string title;
  std::string caption;
  std::string x_title;
  std::string y_title;
  int height = 0;
  std::vector<ChartPath> paths;
  std::vector<ChartText> texts;
};

struct Strip {
  std::string heading;  // starts a group of strips
  std::string label;
  std::string colour;
  std::vector<double> values;
  std::optional<double> mean;
};

// One dot for every value. `words` brings the titles and the caption.
Chart strip_chart(Chart words, const std::vector<Strip>& strips);

struct RankedRow {
  std::string label;
  std::string note;  // at the line's other end
  std::string colour;
  Figure share;
};

struct Guide {
  std::string label;
  double share = 0;
};

// A row for each: a line of text, and below it the share with its interval. So nothing can cover a point.
Chart ranked_chart(Chart words, const std::vector<RankedRow>& rows, const std::vector<Guide>& guides);

struct PlotPoint {
  double x = 0;
  double y = 0;
};

// The label stands at the end of the line, or else at the last dot.
struct PlotSeries {
  std::string label;
  std::string colour;  // without one, the line is a dashed guide
  std::vector<PlotPoint> dots;
  std::vector<PlotPoint> line;
};

Chart xy_chart(Chart words, const Axis& x, const Axis& y, const std::vector<PlotSeries>& series);

}  // namespace assay
