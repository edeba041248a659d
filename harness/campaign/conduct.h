// Takes a campaign from its plan to its clean-up.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/observer.h"
#include "harness/campaign/campaign_options.h"
#include "harness/campaign/campaign_record.h"

namespace assay {

// For the terminal: unlike the stored record, it holds real paths and host names.
struct CampaignOutcome {
  std::vector<CellRecord> cells;  // in the plan's order
  std::optional<CleanUp> clean_up;
  std::optional<std::string> stopped_by;
  ExitCode code = ExitCode::kDone;
};

// The state of each cell. Writes and starts nothing.
CampaignOutcome survey_campaign(const Campaign& campaign, std::span<const Cell> cells,
                                const CampaignOptions& options);

// Runs every cell that is not complete. Throws InputError, with nothing measured, if the campaign is running
// already or its routes disagree. An interrupt or a lost scheduler is in the outcome.
CampaignOutcome conduct_campaign(const Campaign& campaign, std::span<const Cell> cells,
                                 const CampaignOptions& options, Observer& observer);

}  // namespace assay
