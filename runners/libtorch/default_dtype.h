// What the dtype "auto" comes to.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

// The preferred one first.
std::vector<at::ScalarType> default_dtypes(at::Device device, const Architecture& model);

// In the first of `dtypes` that gives finite logits on a probe, or else the last. Warns of each that did not.
Decoder load_finite(const std::filesystem::path& folder, DecoderOptions options,
                    std::span<const at::ScalarType> dtypes, std::vector<std::string>& warnings);

}  // namespace assay::libtorch
