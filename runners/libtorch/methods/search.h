#pragma once

#include <cstddef>
#include <span>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/methods/scoring.h"

namespace assay::libtorch {

// `search`: each field's best candidate as score_by_tree finds it, from only the nodes that could change it.
// Each of `fields` is a count of consecutive candidates, and none is 0.
Scores score_by_search(const Decoder& decoder, const Cache& prefix, Pending pending,
                       std::span<const Candidate> candidates, std::span<const std::size_t> fields);

}  // namespace assay::libtorch
