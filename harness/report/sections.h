// The parts of a report, in the order in which they are read. A section without groups is left out.
#pragma once

#include "harness/report/page.h"
#include "harness/report/study.h"

namespace assay {

// The title, the verdict, the finding, the warnings and the audit's result.
Page opening(const Study& study);

PageSection load_section(const Study& study);
PageSection results_section(const Study& study);
PageSection use_section(const Study& study);
PageSection latency_section(const Study& study);
PageSection accuracy_section(const Study& study);
PageSection leaves_section(const Study& study);
PageSection confidence_section(const Study& study);
PageSection changes_section(const Study& study);
PageSection provenance_section(const Study& study);

}  // namespace assay
