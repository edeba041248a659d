// A bundle: a model's files, byte for byte, in a folder with their manifest.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/hub/vouched_model.h"

namespace assay {

// Throws InputError unless `out` is absent or an empty folder.
void require_room_for_bundle(const std::filesystem::path& out);

// Verifies the model, copies it to `out`, verifies the copy, and returns its manifest. After a failure or an
// interrupt, `out` is as it was. A killed process leaves a hidden folder, which the next call clears.
Manifest write_bundle(const VouchedModel& model, const std::filesystem::path& out);

// If the bundle in `folder` has no licence file: says so, and what its model card states.
std::optional<std::string> note_missing_licence(const std::filesystem::path& folder,
                                                const Manifest& manifest);

}  // namespace assay
