#include <fmt/format.h>

#include <utility>

#include "harness/report/cells.h"
#include "harness/report/sections.h"
#include "harness/suite/method.h"

namespace assay {

PageSection use_section(const Study& study) {
  PageSection section{"use", "Using it"};
  if (!study.verdict.ship) return section;
  const Contender& chosen = study.contenders[*study.verdict.ship];
  const Run& run = *study.runs[chosen.run].run;
  PageGroup group{
      .blocks = {
          Paragraph{fmt::format("assay decide --suite SUITE --method {} --input texts.csv --out answers.csv",
                                chosen.figures.method),
                    "command"}}};
  if (needs_model(chosen.figures.method)) {
    group.blocks.emplace_back(
        Paragraph{fmt::format("Give it the model, route and settings of the run {}, as under Provenance.",
                              run.record.name),
                  "aside"});
  }
  const FieldQuality overall = chosen.quality.value_or(MethodQuality()).overall;
  if (overall.scores || overall.bounded_scores) {
    PageTable thresholds =
        thresholds_table(overall.scores ? overall.scores->calibration.coverage
                                        : overall.bounded_scores.value_or(BoundedScores()).coverage);
    thresholds.title = "To leave the unsure answers to a person";
    thresholds.caption =
        "Of the fields of these cases. New texts give about the same, if they are of the same kind.";
    group.blocks.emplace_back(std::move(thresholds));
  }
  section.groups.push_back(std::move(group));
  return section;
}

}  // namespace assay
