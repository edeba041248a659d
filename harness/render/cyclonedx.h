// A run's inventory as a CycloneDX 1.6 bill of materials.
#pragma once

#include "harness/base/json.h"
#include "harness/record/run_record.h"

namespace assay {

// A pure function of the record: it has no serial number, and its time is the run's.
Json to_cyclonedx(const RunRecord& record);

}  // namespace assay
