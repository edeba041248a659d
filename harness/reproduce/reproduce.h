// Measures a recorded run again. The record may be a stranger's: nothing that it names is run or contacted,
// but for the model hub.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/reproduction.h"
#include "harness/base/check_result.h"
#include "harness/base/observer.h"
#include "harness/route/route_file.h"

namespace assay {

struct ReproduceOptions {
  std::filesystem::path run;
  std::filesystem::path root;                 // for the new run
  std::optional<std::filesystem::path> home;  // with manifests/
  Settings flags;  // these beat the route's model and device, which beat the record
  std::optional<RouteSpec> route;
  std::optional<std::filesystem::path> pool;
  std::optional<int> limit;
  std::vector<std::string> arguments;  // for the record
};

struct ReproduceResult {
  CheckResult checked;                       // it fails on the audit, another answer or a failed request
  std::optional<Reproduction> reproduction;  // absent if the audit failed
};

// Throws InputError, before anything is measured, for other weights or another pool, or if the record needs a
// model or a route that was not given.
ReproduceResult reproduce(const ReproduceOptions& options, Observer& observer);

// Whether that would start the runner that is built with this program.
bool reproducing_needs_runner(const ReproduceOptions& options);

}  // namespace assay
