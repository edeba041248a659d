// One HTML page on one run or several. docs/what-to-ship.md describes it.
#pragma once

#include <span>

#include "harness/report/audited_run.h"
#include "harness/report/page.h"
#include "harness/report/study.h"

namespace assay {

// A pure function of `runs`, which is not empty. to_html() writes the result.
Page report_page(std::span<const AuditedRun> runs, const ShipRequirements& required = {});

}  // namespace assay
