#pragma once

#include <cstddef>
#include <string>

#include "harness/analysis/comparison.h"
#include "harness/base/check_result.h"

namespace assay {

// Both end with what the gates said. The second is short, for the summary of a CI job.
std::string render_versus(const RunComparison& comparison, std::size_t rounds, const CheckResult& gates);
std::string versus_markdown(const RunComparison& comparison, std::size_t rounds, const CheckResult& gates);

}  // namespace assay
