// Finds a model's files: in a folder, in the standard Hugging Face cache, or on the hub.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "harness/hub/hub_settings.h"
#include "harness/hub/model_name.h"
#include "harness/provenance/model_files.h"

namespace assay {

struct LocalModel {
  std::filesystem::path folder;         // absolute
  std::string name;                     // "org/name", or a folder's own name; never a path
  std::optional<std::string> revision;  // the commit; absent for a plain folder
};

using DownloadProgress = std::function<void(std::string_view file, std::uint64_t done, std::uint64_t total)>;

// `model` is a folder or "org/name[@revision]"; a pinned model defaults to its pinned revision. Downloads
// what the cache lacks of `parts`. An absent or gated model is an InputError; a network or disk that fails
// is an EnvironmentError, and the next call resumes.
LocalModel fetch_model(std::string_view model, ModelParts parts, const DownloadProgress& progress);

// The same from what is on this machine alone: never uses the network.
std::optional<LocalModel> find_local_model(std::string_view model, ModelParts parts);

// Both again, with settings that do not come from the environment.
LocalModel fetch_model(std::string_view model, ModelParts parts, const DownloadProgress& progress,
                       const HubSettings& settings);
std::optional<LocalModel> find_local_model(std::string_view model, ModelParts parts,
                                           const HubSettings& settings);

}  // namespace assay
