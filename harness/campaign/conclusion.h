// What follows from a campaign's complete cells.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/base/check_result.h"
#include "harness/campaign/campaign_options.h"
#include "harness/campaign/campaign_record.h"

namespace assay {

struct RouteDiff {
  std::string suite;
  std::string model;
  std::vector<RunComparison> comparisons;  // of all pairs of routes, as one family
};

struct Conclusion {
  std::vector<RouteDiff> diffs;
  std::vector<std::string> tables;  // the files that were written
  CheckResult checked;
};

// Compares the routes of each suite and model, and writes the tables if the campaign is final. `cells` are
// in the plan's order. A pair that cannot be compared is a note, and a damaged run a failure.
Conclusion conclude(std::span<const CellRecord> cells, const CampaignOptions& options);

}  // namespace assay
