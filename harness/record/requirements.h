// What someone needs, besides a run's folder, to measure it again.
#pragma once

#include <optional>
#include <string>

#include "harness/hub/model_name.h"
#include "harness/record/run.h"

namespace assay {

// Whether its route was a shipped runner on its own machine, with no command, prefix or path, or it needed
// none.
bool has_shipped_route(const RunRecord& record);

// Nothing unless it is a commit on the hub: a stranger's record must not choose a path to be read.
std::optional<ModelName> commit_on_hub(const std::string& text);
std::optional<ModelName> hub_name(const ModelRecord& model);

// The same of the model that was asked for, which a server's own name may have replaced in `model`.
std::optional<ModelName> hub_model_of(const RunRecord& record);

// From the root that holds the run, with MODEL and FILE for what its user must fill in.
std::string reproduce_command(const Run& run);

}  // namespace assay
