// The levels and capacities of a run under load, for people.
#pragma once

#include <string>
#include <vector>

#include "harness/analysis/load_figures.h"
#include "harness/render/grid.h"

namespace assay {

// A row for each level, by method and rate, without the columns that no level has a figure for.
Grid levels_grid(const LoadFigures& figures);

// Without a full stop. The second has one for each capacity that is known.
std::string capacity_sentence(const LoadRecord& load, const Capacity& capacity);
std::vector<std::string> capacity_sentences(const LoadRecord& load, const LoadFigures& figures);

// How the levels were offered.
std::string load_method_text(const LoadRecord& load);

std::string level_sentence(const LevelFigures& level);

}  // namespace assay
