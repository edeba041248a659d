// Measures a suite into a new run folder.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/record/run.h"
#include "harness/route/route_file.h"

namespace assay {

struct RunOptions {
  std::filesystem::path suite;
  std::filesystem::path root;
  Settings flags;  // these beat the route's settings, which beat the suite's
  RouteSpec route;
  std::vector<std::string> cases;  // empty for all
  std::optional<int> limit;
  int concurrency = 1;
  std::optional<LoadRecord> load;  // with no levels yet
  std::optional<std::string> label;
  bool is_final = false;
  std::optional<std::string> supersede;  // the reason
  bool may_supersede_nothing = false;    // otherwise a reason needs a run to replace
  std::vector<std::string> arguments;    // for the record
  // Is shown the set-up before any folder is made, and may refuse it by throwing.
  std::function<void(const RunRecord&)> approve;
};

// Returns the sealed run. No folder exists until the device checks have passed; after that, every failure
// is an EnvironmentError and leaves a run that can be resumed.
Run measure_suite(const RunOptions& options, Observer& observer);

// The same for a suite that is at hand, in place of `options.suite`.
Run measure_suite(Suite given, const RunOptions& options, Observer& observer);

}  // namespace assay
