// Comparisons for the terminal.
#pragma once

#include <span>
#include <string>

#include "harness/analysis/comparison.h"

namespace assay {

std::string render_comparisons(std::span<const RunComparison> comparisons);

}  // namespace assay
