#include "harness/report/report.h"

#include <utility>

#include "harness/report/sections.h"
#include "harness/report/study.h"

namespace assay {

Page report_page(std::span<const AuditedRun> runs, const ShipRequirements& required) {
  const Study study = study_runs(runs, required);
  Page page = opening(study);
  for (const auto make : {load_section, results_section, use_section, latency_section, accuracy_section,
                          leaves_section, confidence_section, changes_section, provenance_section}) {
    if (PageSection section = make(study); !section.groups.empty())
      page.sections.push_back(std::move(section));
  }
  return page;
}

}  // namespace assay
