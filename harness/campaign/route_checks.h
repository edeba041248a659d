// What a campaign makes sure of before it measures.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>

#include "harness/base/observer.h"
#include "harness/campaign/campaign_folder.h"
#include "harness/campaign/cell.h"

namespace assay {

struct RouteChecks {
  std::map<const Cell*, CellFailure> failures;  // of the cells that cannot run
  std::set<std::string> unreachable_routes;
};

// Fetches the models of the cells `to_run` and asks their runners for their protocol and weights. Throws an
// InputError that names the cell if a protocol is another, or if two routes, or a route and one of the
// `finished` cells' runs, claim one model with different weights. With `on_nodes`, the cells run on other
// machines that share the files, so a runner of this machine is not started.
RouteChecks check_routes(std::span<const Cell* const> to_run,
                         const std::map<const Cell*, std::filesystem::path>& finished, bool on_nodes,
                         Observer& observer);

}  // namespace assay
