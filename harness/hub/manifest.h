// A model's manifest: the size and SHA-256 of each of its files. docs/models.md describes the format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/provenance/sha256.h"

namespace assay {

inline constexpr int kManifestFormatVersion = 1;

// The manifest that a bundle carries.
inline constexpr std::string_view kBundleManifestFile = "BASE_MODEL_MANIFEST.json";

struct Manifest {
  std::string model;                    // "org/name", or the name of a folder or file; never a path
  std::optional<std::string> revision;  // absent for a model that is not from the hub
  FileDigests files;                    // never empty; no name leaves the model's folder

  bool operator==(const Manifest&) const = default;
};

// The text of a manifest file: the same bytes for the same manifest.
std::string manifest_text(const Manifest& manifest);

// Both throw an InputError that names the file (`origin`) if it is malformed or of a newer format.
Manifest parse_manifest(const Json& json, const std::string& origin);
Manifest read_manifest(const std::filesystem::path& file);

// The manifest of `model` ("org/name") at that commit, from org--name.json in `folder`, which is the
// manifests/ of assay_home() or of a checkout. Nothing if there is no such file or it is of another commit.
std::optional<Manifest> find_manifest(const std::filesystem::path& folder, std::string_view model,
                                      std::string_view revision);

struct FileDifference {
  enum class Kind : char { kChanged, kMissing, kExtra };

  Kind kind = Kind::kChanged;
  std::string file;
  std::string message;  // starts with the file's name: "config.json is changed: ..."
};

// How `found` differs from the manifest, in order of file name. A caller that has hashed only a part of the
// model drops the kMissing ones.
std::vector<FileDifference> compare_with_manifest(const FileDigests& found, const Manifest& manifest);

}  // namespace assay
