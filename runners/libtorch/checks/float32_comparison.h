// The other checks compare a device only with itself. These hold it to float32 on the CPU, and allow it a few
// times the error that its dtype gives this very model there.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "harness/protocol/messages.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

// The memory that the comparison takes while it lasts.
std::int64_t comparison_bytes(const std::filesystem::path& folder);

// Loads the model of `folder` on the CPU, in float32 and then in the decoder's dtype.
std::vector<DeviceCheck> compare_with_float32(const Decoder& decoder, const std::filesystem::path& folder);

}  // namespace assay::libtorch
