// The weights that a route says its server serves.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/provenance/sha256.h"

namespace assay {

struct ServedWeights {
  std::string status;  // as RouteFacts::weights
  FileDigests files;
};

// Hashes a file or a folder, or reads a manifest (a .json file). Throws InputError if that fails.
ServedWeights describe_weights(const std::optional<std::filesystem::path>& path);

}  // namespace assay
