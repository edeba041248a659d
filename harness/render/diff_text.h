// Comparisons for the terminal.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"

namespace assay {

std::string render_comparisons(std::span<const RunComparison> comparisons);

// The area, the name and the two values.
std::vector<std::string> setup_cells(const SetupDifference& item);

// Indented lines: both answers, and each field that flipped with its margins.
std::string change_text(const CaseChange& change);

}  // namespace assay
