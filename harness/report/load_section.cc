#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "harness/render/load_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"

namespace assay {
namespace {

PageTable levels_table(const StudiedRun& studied) {
  const Grid grid = levels_grid(studied.summary.load.value());
  PageTable table{.columns = grid.columns,
                  .caption = load_method_text(studied.run->record.load.value()) +
                             ". Changed answers differ from those of the unloaded pass, which is what the "
                             "other sections show."};
  for (const std::vector<std::string>& row : grid.rows) {
    std::vector<PageCell>& cells = table.rows.emplace_back();
    cells.push_back({.text = row.front(), .style = "method " + colour_of(row.front())});
    for (std::size_t i = 1; i < row.size(); ++i) {
      cells.push_back(
          grid.columns[i].numeric
              ? PageCell{.text = row[i], .key = std::strtod(row[i].c_str(), nullptr), .style = "number"}
              : text_cell(row[i]));
    }
  }
  return table;
}

void add_against_rate(Chart words, const LoadFigures& load, std::optional<double> LevelFigures::* member,
                      std::optional<double> budget_ms, std::vector<Chart>& charts) {
  std::vector<PlotSeries> series;
  Extent rates;
  Extent values;
  for (const Capacity& capacity : load.capacities) {
    PlotSeries line{.label = capacity.method, .colour = colour_of(capacity.method)};
    for (const LevelFigures& level : load.levels) {
      const std::optional<double>& value = level.*member;
      if (level.method != capacity.method || level.client_behind || !value) continue;
      line.dots.push_back({level.rate, *value});
      rates.add(level.rate);
      values.add(*value);
    }
    std::ranges::sort(line.dots, {}, &PlotPoint::x);
    line.line = line.dots;
    if (!line.dots.empty()) series.push_back(std::move(line));
  }
  if (series.empty()) return;
  const Axis x = rates.axis();
  if (budget_ms) {
    values.add(*budget_ms);
    series.insert(series.begin(),
                  {.label = "budget",
                   .line = {{x.ticks().back().value, *budget_ms}, {x.ticks().front().value, *budget_ms}}});
  }
  words.x_title = "requests offered a second";
  charts.push_back(xy_chart(std::move(words), x, values.axis(), series));
}

}  // namespace

PageSection load_section(const Study& study) {
  PageSection section{"load", "Under load"};
  for (const StudiedRun& studied : study.runs) {
    const std::optional<LoadFigures>& load = studied.summary.load;
    if (!load || load->levels.empty()) continue;
    const std::optional<double>& budget_ms = studied.run->record.load.value().budget_ms;
    std::vector<Chart> charts;
    add_against_rate({.title = "Latency against the offered rate",
                      .caption = "The 95th percentile, with the wait in any queue.",
                      .y_title = "p95 in ms"},
                     *load, &LevelFigures::latency_p95_ms, budget_ms, charts);
    add_against_rate({.title = "Right answers against the offered rate",
                      .caption = budget_ms ? "Only those that came within the budget count." : "",
                      .y_title = "right answers a second"},
                     *load, &LevelFigures::correct_per_s, std::nullopt, charts);
    section.groups.push_back({.title = study.runs.size() == 1 ? "" : studied.name,
                              .blocks = {std::move(charts), levels_table(studied)}});
  }
  return section;
}

}  // namespace assay
