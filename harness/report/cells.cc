#include "harness/report/cells.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/base/strings.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

// Rounded down, so that it keeps what its line counts, and finer near 1, where confidences crowd.
std::string format_threshold(std::optional<double> threshold) {
  int digits = 4;
  while (digits < 12 && 1 - threshold.value_or(0) < std::pow(10, 3 - digits)) ++digits;
  const double scale = std::pow(10, digits);
  return fmt::format("{:.{}f}", std::floor(threshold.value_or(0) * scale) / scale, digits);
}

}  // namespace

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string interval_text(const Figure& estimate, FigureWriter write) {
  return estimate.low ? fmt::format("{} to {}", write(estimate.low), write(estimate.high)) : "";
}

std::string figure_in_prose(const Figure& estimate, FigureWriter write) {
  return write(estimate.value) +
         (estimate.low ? fmt::format(" (95% interval {})", interval_text(estimate, write)) : "");
}

std::string value_text(const Json& value) {
  return abbreviate(value.is_string() ? value.get<std::string>() : dump_spaced(value), 80);
}

std::string left_out(std::size_t all, std::size_t shown, std::string_view noun) {
  if (all <= shown) return "";
  return fmt::format("{} {} left out. ", count_of(all - shown, fmt::format("more {}", noun)),
                     all - shown == 1 ? "is" : "are");
}

std::string colour_of(std::string_view method) {
  return std::string(std::ranges::count(kMethods, method, &MethodSpec::name) > 0 ? method : "other");
}

PageCell text_cell(std::string text) { return {.text = std::move(text)}; }

PageCell count_cell(std::size_t count) {
  return {.text = format_count(count), .key = static_cast<double>(count), .style = "number"};
}

PageCell figure_cell(std::optional<double> figure, FigureWriter write) {
  return {.text = figure ? write(figure) : "–", .key = figure, .style = "number"};
}

PageCell figure_cell(const Figure& figure, FigureWriter write) {
  PageCell cell = figure_cell(figure.value, write);
  cell.note = interval_text(figure, write);
  if (figure.caveats.empty()) return cell;
  cell.text += " (!)";
  cell.caveats = fmt::to_string(fmt::join(figure.caveats.codes(), ", "));
  return cell;
}

PageCell contender_cell(const Study& study, const Contender& contender) {
  return {.text = contender.figures.method,
          .note = study.runs.size() == 1 ? "" : study.runs[contender.run].name,
          .style = "method " + colour_of(contender.figures.method)};
}

void add_figure_columns(std::span<const MethodFigures> lines, Rank first, Rank last, PageTable& table) {
  for (const FigureSpec* spec : columns_for(lines, first, last)) {
    table.columns.push_back({title_of(*spec), true});
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Figure& figure = spec->shown(lines[i]);
      table.rows[i].push_back(spec->unit == Unit::kCount ? count_cell(figure.count)
                                                         : figure_cell(figure, writer_for(spec->unit)));
    }
  }
}

PageTable contender_table(const Study& study, Rank first, Rank last) {
  PageTable table{.columns = {{"Method"}}};
  std::vector<MethodFigures> lines;
  for (const Contender& contender : study.contenders) {
    table.rows.push_back({contender_cell(study, contender)});
    lines.push_back(contender.figures);
  }
  add_figure_columns(lines, first, last, table);
  return table;
}

PageTable thresholds_table(const std::vector<CoveragePoint>& points) {
  PageTable coverage{
      .title = "Thresholds",
      .columns = {{"--min-confidence", true}, {"Share kept", true}, {"Right, of those", true}}};
  double last = 0;
  for (const CoveragePoint& point : points) {
    if (std::exchange(last, point.coverage) == point.coverage) continue;  // a tie spans several levels
    coverage.rows.push_back({figure_cell(point.threshold, format_threshold),
                             figure_cell(point.coverage, format_percent),
                             figure_cell(point.accuracy, format_percent)});
  }
  return coverage;
}

PageTable without_empty_columns(PageTable table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    const auto has_figure = [&](const std::vector<PageCell>& row) { return row[column].key.has_value(); };
    if (!table.columns[column].numeric || std::ranges::any_of(table.rows, has_figure)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (std::vector<PageCell>& row : table.rows) row.erase(row.begin() + offset);
  }
  return table;
}

}  // namespace assay
