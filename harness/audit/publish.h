// Writes or checks the tables, from final runs that pass their audit.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "harness/base/check_result.h"

namespace assay {

struct PublishOptions {
  std::filesystem::path root;
  std::optional<std::filesystem::path> home;  // holds manifests/
  bool check = false;                         // compare, and write nothing
};

struct Publication {
  CheckResult checked;
  bool refused = false;  // a run failed its audit
  std::size_t current_runs = 0;
  std::size_t superseded_runs = 0;
  std::vector<std::filesystem::path> files;  // those written or compared
};

Publication publish_tables(const PublishOptions& options);

}  // namespace assay
