#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/render/figure_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"
#include "harness/report/verdict.h"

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

// That of fields is one of whole answers only where there is one field.
std::optional<double> common_floor(const std::vector<const Contender*>& contenders) {
  const auto floor_of = [](const Contender* each) {
    return each->quality && each->quality->fields.size() == 1 ? each->quality->overall.floor : std::nullopt;
  };
  const std::optional<double> floor = floor_of(contenders.front());
  return std::ranges::all_of(contenders, [&](const Contender* each) { return floor_of(each) == floor; })
             ? floor
             : std::nullopt;
}

std::vector<Chart> accuracy_against_latency(const Study& study) {
  std::vector<const Contender*> shown;
  for (const Contender& contender : study.contenders) {
    if (accuracy_of(contender).value && contender.figures.latency_mean.value) shown.push_back(&contender);
  }
  if (shown.size() < 2) return {};
  std::ranges::stable_sort(shown, {}, [](const Contender* each) { return each->figures.latency_mean.value; });
  std::vector<RankedRow> rows;
  rows.reserve(shown.size());
  for (const Contender* each : shown) {
    const Figure& latency = each->figures.latency_mean;
    rows.push_back({each->name,
                    fmt::format("{} ms{}", format_ms(latency.value), mark_of(latency, Unit::kMilliseconds)),
                    colour_of(each->figures.method), accuracy_of(*each)});
  }
  std::vector<Guide> guides;
  if (const std::optional<double> least = study.verdict.required.least_accuracy)
    guides.push_back({"required", *least});
  if (const std::optional<double> floor = common_floor(shown)) guides.push_back({"floor", *floor});
  return {ranked_chart(
      {.title = "Accuracy against latency",
       .caption = "The fastest first, by mean latency. Further right is better, and a bar is a 95% interval.",
       .x_title = shown.front()->figures.micro_f1.value ? "micro-F1" : "whole answers right"},
      rows, guides)};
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
