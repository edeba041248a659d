#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/report/cells.h"
#include "harness/report/sections.h"

namespace assay {
namespace {

constexpr std::size_t kMostNamedCases = 16;
constexpr std::size_t kMostCaseLines = 100;

Chart by_method(const Study& study) {
  std::vector<Strip> strips;
  strips.reserve(study.contenders.size());
  for (const Contender& contender : study.contenders) {
    strips.push_back({.label = contender.name,
                      .colour = colour_of(contender.figures.method),
                      .values = contender.latencies_ms,
                      .mean = contender.figures.latency_mean.value});
  }
  return strip_chart(
      {.title = "Every request, by method",
       .caption = "A dot is one request, and the upright line is the mean. Warm-ups and failed "
                  "requests have no dot.",
       .x_title = "latency in ms"},
      strips);
}

PageTable latency_table(const Study& study) {
  PageTable table = contender_table(study, Rank::kUsual, Rank::kDetail);
  table.caption = fmt::format(
      "n counts requests, failed ones too. A slow request took {} times its case's usual latency or more; it "
      "counts in every figure. A p95 needs {} requests.",
      kSlowFactor, kFewestRowsForP95);
  return table;
}

Chart by_named_case(Chart words, const Suite& suite, const std::vector<const Contender*>& contenders) {
  std::vector<Strip> strips;
  for (std::size_t i = 0; i < suite.cases.size(); ++i) {
    for (const Contender* contender : contenders) {
      strips.push_back({.heading = contender == contenders.front() ? suite.cases[i].id : "",
                        .label = i == 0 ? contender->figures.method : "",
                        .colour = colour_of(contender->figures.method),
                        .values = contender->by_case[i]});
    }
  }
  words.x_title = "latency in ms";
  words.caption = "Each case has a line for each method, in the order and colours of the first.";
  return strip_chart(std::move(words), strips);
}

Chart by_numbered_case(Chart words, const Suite& suite, const std::vector<const Contender*>& contenders) {
  std::vector<PlotSeries> series;
  Extent latency;
  for (const Contender* contender : contenders) {
    series.push_back({.label = contender->figures.method, .colour = colour_of(contender->figures.method)});
    for (std::size_t i = 0; i < suite.cases.size(); ++i) {
      for (const double value : contender->by_case[i]) {
        series.back().dots.push_back({static_cast<double>(i + 1), value});
        latency.add(value);
      }
    }
  }
  words.x_title = "case, in the suite's order";
  words.y_title = "latency in ms";
  return xy_chart(std::move(words), Axis::from_zero(static_cast<double>(suite.cases.size()), true),
                  latency.axis(), series);
}

std::vector<Chart> by_case(const Study& study) {
  std::vector<Chart> charts;
  for (std::size_t run = 0; run < study.runs.size(); ++run) {
    std::vector<const Contender*> contenders;
    for (const Contender& contender : study.contenders) {
      if (contender.run == run) contenders.push_back(&contender);
    }
    if (contenders.empty()) continue;
    const Suite& suite = study.runs[run].run->suite;
    const Chart words{.title = "Every request, by case" +
                               (study.runs.size() == 1 ? "" : ": " + study.runs[run].name)};
    charts.push_back(suite.cases.size() <= kMostNamedCases ? by_named_case(words, suite, contenders)
                                                           : by_numbered_case(words, suite, contenders));
  }
  return charts;
}

PageBlock against_candidates(const Study& study) {
  std::vector<PlotSeries> series;
  Extent candidates;
  Extent latency;
  for (const Contender& contender : study.contenders) {
    series.push_back({.label = contender.name, .colour = colour_of(contender.figures.method)});
    for (const CandidateLatencies& group : contender.by_candidates) {
      const auto count = static_cast<double>(group.candidates);
      candidates.add(count);
      series.back().line.push_back({count, group.mean_ms});
      for (const double value : group.latencies_ms) {
        series.back().dots.push_back({count, value});
        latency.add(value);
      }
    }
  }
  if (candidates.least >= candidates.most) {
    return Paragraph{
        fmt::format(
            "Latency is not drawn against the number of candidates, since {}. The scaling suite varies it.",
            candidates.most == 0 ? "no timed case lists its allowed values"
                                 : fmt::format("every case has {}", candidates.most)),
        "aside"};
  }
  const Axis counts = candidates.axis();
  return std::vector{xy_chart(
      {.title = "Latency against the number of candidates",
       .caption = "A candidate is one allowed value of one field. Lines join the means. Cases may differ "
                  "in other ways too, such as their length.",
       .x_title = "candidates in the schema",
       .y_title = "latency in ms"},
      counts.is_logarithmic() ? counts : Axis::from_zero(candidates.most, true), latency.axis(), series)};
}

PageTable case_table(const Study& study, const StudiedRun& run) {
  const std::span all(run.summary.cases);
  const std::span lines = all.first(std::min(all.size(), kMostCaseLines));
  PageTable table{.title = "Each case" + (study.runs.size() == 1 ? "" : ": " + run.name),
                  .columns = {{"Case"}, {"Method"}}};
  for (const MethodFigures& line : lines) {
    table.rows.push_back(
        {text_cell(line.case_id), {.text = line.method, .style = "method " + colour_of(line.method)}});
  }
  add_figure_columns(lines, Rank::kHeadline, Rank::kHeadline, table);
  table.caption =
      left_out(all.size(), kMostCaseLines, "line") +
      "This suite's cases are too unlike for one speed-up, and one case is too few for an interval.";
  return table;
}

}  // namespace

PageSection latency_section(const Study& study) {
  PageSection section{"latency", "Latency"};
  if (study.contenders.empty()) return section;
  PageGroup group{.blocks = {std::vector{by_method(study)}, latency_table(study), by_case(study),
                             against_candidates(study)}};
  for (const StudiedRun& run : study.runs) {
    if (!run.summary.cases.empty()) group.blocks.emplace_back(case_table(study, run));
  }
  section.groups.push_back(std::move(group));
  return section;
}

}  // namespace assay
