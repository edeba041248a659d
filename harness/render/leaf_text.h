// Partial credit, for people.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "harness/analysis/credit_comparison.h"
#include "harness/analysis/partial_credit.h"
#include "harness/render/grid.h"

namespace assay {

// The value as JSON, cut if it is long; "nothing" without one.
std::string leaf_value_text(const std::optional<Json>& value);

// A line for each of the first few, as in `/total: 4.5, expected 5`, after `lead`. Safe for a terminal.
std::string differences_text(const std::vector<LeafDifference>& differences, std::string_view lead);

// The paths that lose most, if there are over `most`, still in their order.
std::vector<PathCredit> telling_paths(std::vector<PathCredit> paths, std::size_t most);

// The figures by path, and the first wrong answers.
std::string leaf_quality_text(const std::string& method, const LeafQuality& leaves);

// A line for each F1 that the two sides have.
std::string f1_changes_text(const CreditComparison& credit);
Grid paths_table(const CreditComparison& credit);

}  // namespace assay
