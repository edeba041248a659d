// A slip in a column of labels, which would change its type or add a value to it.
#pragma once

#include <optional>
#include <span>

#include "harness/table/column_profile.h"

namespace assay {

// `values` are those of an enum. Finds a stray among numbers or among words for yes and no, a placeholder
// such as "n/a", or a label that is another one but for its punctuation, its spaces or the width of its
// letters.
std::optional<OddCell> find_odd_cell(std::span<const ValueCount> values);

}  // namespace assay
