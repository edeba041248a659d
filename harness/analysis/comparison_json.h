#pragma once

#include <span>

#include "harness/analysis/comparison.h"
#include "harness/analysis/reproduction.h"
#include "harness/base/json.h"

namespace assay {

// {pairs, setups}. `setups` has an entry for each pair of runs, refused ones too.
Json comparisons_to_json(std::span<const RunComparison> comparisons);

Json reproduction_to_json(const Reproduction& reproduction);

}  // namespace assay
