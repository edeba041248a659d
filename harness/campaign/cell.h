// One suite on one model through one route: what a campaign makes one run of.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/campaign/campaign_file.h"
#include "harness/route/route_file.h"
#include "harness/suite/settings.h"

namespace assay {

struct Cell {
  // Lower-case letters, digits and hyphens. It ends in a hash of the suite, route and settings, so a change
  // to any of them makes another cell.
  std::string id;
  std::string name;  // "suite / model / route", for messages
  std::string suite;
  std::string model;  // as the campaign lists it, a folder by its last name; or as a chat route does
  std::string group;  // the listed model under which its route is compared with others
  std::string route;
  std::filesystem::path suite_file;
  std::shared_ptr<const RouteSpec> route_spec;  // never null
  Settings choices;                             // the flags', the route's and the campaign's
  Settings settings;  // those over the suite's; with a model unless the server has its own
};

// The cells in the order suite, model, route. Reads each suite and route once, and no model. Throws
// InputError for a bad file, an exclusion that matches nothing, two cells that are the same, or no cell.
std::vector<Cell> plan_cells(const Campaign& campaign, const Settings& flags, bool is_final);

// The hash at the end of a cell's id. Unlike the names before it, no placeholder can replace it in a record.
std::string_view cell_hash(std::string_view id);

}  // namespace assay
