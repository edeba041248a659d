// Asks the shipped LibTorch runner whether it can run a model, from its config alone.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/route/route_file.h"

namespace assay {

// The runner's reason if it cannot. Nothing if it can, or if the route leads to another runner.
std::optional<std::string> refusal_of_config(const RouteSpec& spec, const std::filesystem::path& folder);

}  // namespace assay
