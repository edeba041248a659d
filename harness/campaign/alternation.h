// Runs two routes in turn, each run in a process of its own, as the cells of a campaign are.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/versus.h"
#include "harness/base/observer.h"
#include "harness/measure/new_run.h"

namespace assay {

struct Alternation {
  RunOptions run;                     // what both sides share; its route is not used
  std::array<RouteSpec, 2> routes;    // A and B, each read from its file
  std::optional<std::size_t> rounds;  // otherwise as many as the noise asks for
  Margins margins;
};

struct AlternationResult {
  VersusTally tally;
  std::array<std::string, 2> names;
  std::vector<std::array<std::filesystem::path, 2>> runs;  // by round
};

// A run that does not finish ends it, with that run's own message and kind of error.
AlternationResult alternate(const Alternation& plan, Observer& observer);

}  // namespace assay
