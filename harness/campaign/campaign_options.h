// What the command line says about a campaign, and the command line that says it again to a cell.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/child_process.h"
#include "harness/campaign/campaign_file.h"
#include "harness/campaign/cell.h"

namespace assay {

struct CampaignOptions {
  std::filesystem::path root;
  Settings flags;
  bool is_final = false;
  std::optional<std::string> supersede;  // the reason, for each cell that meets an older final run
  std::vector<std::string> arguments;    // for the record
};

// The flags that make these choices.
std::vector<std::string> setting_arguments(const Settings& settings);

// This program, told to run_cell(), with its far runners marked as this process's. It works on any host that
// shares the files.
Command cell_command(const Campaign& campaign, const Cell& cell, const CampaignOptions& options);

}  // namespace assay
