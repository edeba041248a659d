#pragma once

#include <optional>
#include <stdexcept>

#include "harness/base/strings.h"
#include "harness/http/http_client.h"
#include "harness/hub/model_source.h"

namespace assay {

inline constexpr const char* kNoNetwork = "no network, and SmolLM2-135M-Instruct is not in the cache";

inline bool is_out_of_reach(const HubSettings& hub) {
  if (hub.offline) return true;
  try {
    HttpClient().send({.url = hub.endpoint, .total_timeout = hub.listing_timeout});
  } catch (const HttpError& error) {
    return error.kind() == HttpError::Kind::kUnreachable || error.kind() == HttpError::Kind::kTimedOut;
  }
  return false;
}

// The default model's folder, or nothing without a network. Any other fault of the download is thrown.
inline std::optional<std::filesystem::path> real_model(
    const HubSettings& hub = read_hub_settings(environment_variable)) {
  try {
    return fetch_model(kDefaultModel, ModelParts::kAll, [](auto...) {}, hub).folder;
  } catch (const std::runtime_error&) {
    if (!is_out_of_reach(hub)) throw;
    return std::nullopt;
  }
}

}  // namespace assay
