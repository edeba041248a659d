// Continues an unsealed run with its recorded settings.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/record/run.h"
#include "harness/route/route_file.h"

namespace assay {

struct ResumeOptions {
  std::filesystem::path run;
  // Needed for all but a model in the cache and a shipped runner on this machine: the record may be a
  // stranger's, so nothing that it names is opened, run or contacted.
  std::optional<std::string> model;
  std::optional<RouteSpec> route;
  std::vector<std::string> arguments;          // for the record
  std::optional<std::filesystem::path> suite;  // for the pool, of which a run keeps only the hash
};

// Returns the sealed run. Throws InputError, having changed nothing, if the run is complete, damaged or
// being written, or if its weights, suite, source, hardware or dependencies are not what they were.
Run resume_run(const ResumeOptions& options, Observer& observer);

}  // namespace assay
