// Where the hub and its cache are. docs/models.md lists the variables.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace assay {

struct HubSettings {
  std::string endpoint = "https://huggingface.co";  // no slash at the end
  std::filesystem::path cache;
  std::optional<std::string> token;
  bool offline = false;
  // How long the hub may be silent.
  std::chrono::duration<double> listing_timeout{10};
  std::chrono::duration<double> download_timeout{10};
  int attempts = 5;
  std::chrono::duration<double> first_retry_delay{0.5};  // doubles with each failure
};

// Reads the variables that huggingface_hub reads, through `variable`. Throws InputError for a bad value.
HubSettings read_hub_settings(const std::function<std::optional<std::string>(const char*)>& variable);

}  // namespace assay
