#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"

namespace assay {
namespace {

constexpr std::size_t kLongestList = 200;

PageTable results_table(const Study& study) {
  PageTable table = contender_table(study, Rank::kHeadline, Rank::kHeadline);
  table.caption =
      "Small figures are 95% intervals. A speed-up is over the same run's baseline. Fields and whole answers "
      "are "
      "the shares that are right, among the graded requests. The floor is the share of fields that the "
      "commonest label gets right.";
  table.columns.insert(table.columns.end(), {{"Floor", true}, {"Macro-F1", true}});
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const std::optional<MethodQuality>& quality = study.contenders[i].quality;
    const FieldQuality overall = quality ? quality->overall : FieldQuality();
    table.rows[i].push_back(figure_cell(overall.floor, format_percent));
    table.rows[i].push_back(figure_cell(overall.macro_f1, format_score));
  }
  return without_empty_columns(std::move(table));
}

std::vector<Chart> accuracy_against_latency(const Study& study) {
  std::vector<PlotSeries> series;
  std::vector<double> means;
  std::vector<std::optional<double>> floors;
  const bool by_f1 = std::ranges::all_of(
      study.contenders, [](const Contender& each) { return each.figures.micro_f1.value.has_value(); });
  for (const Contender& contender : study.contenders) {
    const Figure& accuracy = by_f1 ? contender.figures.micro_f1 : contender.figures.field_accuracy;
    if (!accuracy.value || !contender.figures.latency_mean.value) continue;
    const double mean = *contender.figures.latency_mean.value;
    means.push_back(mean);
    floors.push_back(contender.quality && !by_f1 ? contender.quality->overall.floor : std::nullopt);
    series.push_back({.label = contender.name,
                      .colour = colour_of(contender.figures.method),
                      .markers = {{mean, *accuracy.value}}});
    if (accuracy.low && accuracy.high) {
      series.back().whiskers.push_back({{mean, *accuracy.low}, {mean, *accuracy.high}});
    }
  }
  if (series.size() < 2) return {};
  const Axis latency = Axis::spanning(std::ranges::min(means), std::ranges::max(means));
  // Runs on other cases have other floors.
  if (const std::optional<double> floor = floors.front();
      floor && std::ranges::all_of(floors, [&](std::optional<double> other) { return other == floor; })) {
    series.push_back(
        {.label = "floor",
         .line = {{latency.ticks().back().value, *floor}, {latency.ticks().front().value, *floor}}});
  }
  return {xy_chart({.title = "Accuracy against latency",
                    .caption = "Higher and further left is better. Bars are 95% intervals.",
                    .x_title = "mean latency in ms",
                    .y_title = by_f1 ? "micro-F1" : "fields right"},
                   latency, Axis::percent(), series)};
}

}  // namespace

PageSection results_section(const Study& study) {
  PageSection section{"results", "Results"};
  if (study.contenders.empty()) return section;
  PageGroup group{.blocks = {results_table(study)}};
  std::vector<std::string> rules;
  for (const StudiedRun& studied : study.runs) {
    const Json& written = studied.run->suite.grading.written;
    if (!written.empty()) add_once(rules, dump_spaced(written));
  }
  for (const std::string& each : rules)
    group.blocks.emplace_back(Paragraph{"Grading rules: " + each, "aside"});
  for (const Contender& contender : study.contenders) {
    if (contender.figures.raw_speedups.empty() || !contender.figures.speedup.value) continue;
    group.blocks.emplace_back(Paragraph{
        fmt::format("{}: {}. The cases' own speed-ups are {}.", contender.name,
                    contender.figures.speedup.reason,
                    abbreviate(format_values(contender.figures.raw_speedups, Unit::kRatio), kLongestList)),
        "aside"});
  }
  group.blocks.emplace_back(accuracy_against_latency(study));
  section.groups.push_back(std::move(group));
  return section;
}

}  // namespace assay
