// What one cell's process does.
#pragma once

#include <filesystem>

#include "harness/base/observer.h"
#include "harness/campaign/campaign_options.h"

namespace assay {

// Starts the cell's run, resumes its unsealed one, or does nothing if it is complete; returns the sealed run.
// A run of other weights does not count. An unsealed one of other weights, hardware, source or dependencies
// is abandoned, and the cell started afresh. What
// is thrown is also left in the campaign's folder, unless the user interrupted. `options.arguments` must
// hold "--cell" and the cell's id or hash.
std::filesystem::path run_cell(const Campaign& campaign, const Cell& cell, const CampaignOptions& options,
                               Observer& observer);

}  // namespace assay
