#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "harness/render/figure_text.h"
#include "harness/report/cells.h"
#include "harness/report/sections.h"

namespace assay {
namespace {

struct Scorer {
  const Contender* contender;
  const ScoreQuality* scores;
};

// A method that ranks its answers, by their probability or by a lower bound on it.
struct Ranker {
  const Contender* contender;
  const std::vector<CoveragePoint>* coverage;
};

Chart reliability_diagram(const std::vector<Scorer>& scorers) {
  std::vector<PlotSeries> series = {{.line = {{0, 0}, {1, 1}}}};
  for (const auto& [contender, scores] : scorers) {
    PlotSeries item{.label = contender->name, .colour = colour_of(contender->figures.method)};
    for (const ReliabilityBin& bin : scores->calibration.raw.bins) {
      if (!bin.confidence || !bin.accuracy) continue;
      item.line.push_back({*bin.confidence, *bin.accuracy});
    }
    item.dots = item.line;
    series.push_back(std::move(item));
  }
  return xy_chart(
      {.title = "Is it right as often as it says?",
       .caption = "A reliability diagram. Below the dashed line the model is too sure of itself. A dot "
                  "is a bin, however few answers it holds: the counts are below.",
       .x_title = "probability of the chosen value",
       .y_title = "fields right"},
      Axis::percent(), Axis::percent(), series);
}

Chart coverage_curve(const std::vector<Ranker>& rankers) {
  std::vector<PlotSeries> series;
  for (const auto& [contender, coverage] : rankers) {
    PlotSeries item{.label = contender->name, .colour = colour_of(contender->figures.method)};
    for (const CoveragePoint& point : *coverage) {
      item.line.push_back({point.coverage, point.accuracy});
    }
    item.dots = item.line;
    series.push_back(std::move(item));
  }
  return xy_chart({.title = "If a person takes the unsure ones",
                   .caption = "Accuracy on the fields that the model keeps, surest first.",
                   .x_title = "share kept",
                   .y_title = "fields right, of those kept"},
                  Axis::percent(), Axis::percent(), series);
}

std::string format_probability(std::optional<double> probability) {
  return probability && *probability < 0.001 ? "under 0.1%" : format_percent(probability);
}

PageTable calibration_table(const Study& study, const std::vector<Scorer>& scorers) {
  PageTable table{
      .columns = {{"Method"},
                  {"Calibration error", true},
                  {"Brier score", true},
                  {"Fitted temperature", true},
                  {"Error after fitting", true},
                  {"Median margin", true},
                  {"Median on allowed values", true}},
      .caption =
          "All fields pooled. The error is the expected calibration error, and after fitting it is measured "
          "out of fold. The last column is the probability that the model gave all allowed values together."};
  for (const auto& [contender, scores] : scorers) {
    const Calibration& calibration = scores->calibration;
    const std::optional<TemperatureFit>& fit = calibration.fitted;
    PageCell temperature = figure_cell(fit ? std::optional(fit->temperature) : std::nullopt, format_score);
    if (fit && fit->at_limit) temperature.note = "at its limit";
    table.rows.push_back({contender_cell(study, *contender), figure_cell(calibration.raw.ece, format_score),
                          figure_cell(calibration.raw.brier, format_score), std::move(temperature),
                          figure_cell(fit ? std::optional(fit->out_of_fold.ece) : std::nullopt, format_score),
                          figure_cell(scores->median_margin, format_probability),
                          figure_cell(scores->median_allowed, format_probability)});
  }
  return without_empty_columns(std::move(table));
}

PageTable bins_table(const Calibration& calibration) {
  PageTable bins{.title = "Bins of the reliability diagram",
                 .columns = {{"Probability"}, {"Fields", true}, {"Mean probability", true}, {"Right", true}}};
  for (const ReliabilityBin& bin : calibration.raw.bins) {
    if (bin.count == 0) continue;
    bins.rows.push_back(
        {text_cell(fmt::format("{} to {}", format_percent(bin.low), format_percent(bin.high))),
         count_cell(bin.count), figure_cell(bin.confidence, format_percent),
         figure_cell(bin.accuracy, format_percent)});
  }
  return bins;
}

}  // namespace

PageSection confidence_section(const Study& study) {
  PageSection section{"confidence", "Confidence"};
  std::vector<Scorer> scorers;
  std::vector<Ranker> rankers;
  for (const Contender& contender : study.contenders) {
    if (!contender.quality) continue;
    if (const std::optional<ScoreQuality>& scores = contender.quality->overall.scores) {
      scorers.push_back({&contender, &*scores});
      rankers.push_back({&contender, &scores->calibration.coverage});
      section.groups.push_back(
          {"Bins and thresholds of " + contender.name,
           true,
           {bins_table(scores->calibration), thresholds_table(scores->calibration.coverage)}});
    } else if (const std::optional<BoundedScores>& bounded = contender.quality->overall.bounded_scores) {
      rankers.push_back({&contender, &bounded->coverage});
      PageTable thresholds = thresholds_table(bounded->coverage);
      thresholds.caption = fmt::format(
          "Some scores are only bounds, so a probability here is the least that it can be, and says nothing "
          "of calibration. The median is {}.",
          format_percent(bounded->median_least_confidence));
      section.groups.push_back({"Thresholds of " + contender.name, true, {std::move(thresholds)}});
    }
  }
  if (rankers.empty()) return section;
  PageGroup overview;
  if (scorers.empty()) {
    overview.blocks = {std::vector{coverage_curve(rankers)}};
  } else {
    overview.blocks = {std::vector{reliability_diagram(scorers), coverage_curve(rankers)},
                       calibration_table(study, scorers)};
  }
  section.groups.insert(section.groups.begin(), std::move(overview));
  return section;
}

}  // namespace assay
