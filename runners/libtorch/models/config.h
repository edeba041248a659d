// The architectures' readers of config.json, and the settings that they share. Defaults and the precedence
// among spellings are those of transformers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/base/object_reader.h"
#include "runners/libtorch/models/architecture.h"

namespace assay::libtorch {

Architecture read_llama(ObjectReader& config);
Architecture read_lfm2(ObjectReader& config);

// A positive number that is small enough to multiply by another. With no fallback, the key is required.
std::int64_t read_size(ObjectReader& config, std::string_view key, std::optional<std::int64_t> fallback = {});
double read_positive(ObjectReader& config, std::string_view key, std::optional<double> fallback = {});

std::int64_t read_layer_count(ObjectReader& config);
HeadShape read_heads(ObjectReader& config, std::int64_t width, std::optional<std::int64_t> default_key_heads);
RopeSpec read_rope(ObjectReader& config, double default_theta);

// Refuses the key unless it is absent or equal to `implemented`.
void require_setting(ObjectReader& config, std::string_view key, const Json& implemented);

}  // namespace assay::libtorch
