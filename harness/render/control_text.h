#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/analysis/control.h"

namespace assay {

// "+4.1 points (95% interval +0.5 to +7.9)"
std::string gap_text(const AccuracyGap& gap);

// A sentence for each, without its full stop.
std::vector<std::string> control_sentences(std::span<const ControlResult> results);

}  // namespace assay
