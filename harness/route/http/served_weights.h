// The weights that a route says its server serves, and what shows that it does.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/provenance/sha256.h"

namespace assay {

// What a running server says that it loaded. Either part may be absent.
struct LoadedWeights {
  std::optional<std::filesystem::path> path;  // only from a server that was launched after the hashing
  std::optional<std::string> sha256;
};

struct ServedWeights {
  std::optional<std::filesystem::path> hashed_path;  // absent for a manifest
  FileDigests files;
  std::filesystem::file_time_type last_write;  // of any of the files, when they were hashed

  // As RouteFacts::weights: "verified" only if `loaded` shows that these very files are served.
  std::string status(const LoadedWeights& loaded) const;

  // If `loaded` names a file or folder of this machine that is not these weights, or within them.
  std::optional<std::string> contradiction(const LoadedWeights& loaded) const;
};

// Hashes a file or a folder, or reads a manifest (a .json file). Throws InputError if that fails.
ServedWeights describe_weights(const std::optional<std::filesystem::path>& path);

}  // namespace assay
