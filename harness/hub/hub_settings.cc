#include "harness/hub/hub_settings.h"

#include <pwd.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

using Lookup = std::function<std::optional<std::string>(const char*)>;

std::optional<std::string> first_set(const Lookup& variable, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = variable(name); value && !trim(*value).empty()) return std::string(trim(*value));
  }
  return std::nullopt;
}

bool is_on(const std::optional<std::string>& value) {
  const std::string word = to_lower(value.value_or(""));
  return word == "1" || word == "on" || word == "yes" || word == "true";
}

fs::path home_folder(const Lookup& variable) {
  if (const auto home = variable("HOME")) return *home;
  const passwd* user = ::getpwuid(::getuid());  // NOLINT(concurrency-mt-unsafe)
  return user != nullptr ? user->pw_dir : ".";
}

// A "~" arrives unexpanded from a Dockerfile or a job script.
std::optional<fs::path> path_from(const Lookup& variable, std::initializer_list<const char*> names) {
  const std::optional<std::string> value = first_set(variable, names);
  if (!value) return std::nullopt;
  if (*value == "~" || value->starts_with("~/")) return home_folder(variable).string() + value->substr(1);
  return *value;
}

void read_timeout(const Lookup& variable, const char* name, std::chrono::duration<double>& timeout) {
  const std::optional<std::string> text = first_set(variable, {name});
  if (!text) return;
  char* end = nullptr;
  const double seconds = std::strtod(text->c_str(), &end);
  if (*end != '\0' || std::isnan(seconds) || seconds <= 0) {
    throw InputError("{} must be a number of seconds above 0, not \"{}\"", name, *text);
  }
  timeout = std::chrono::duration<double>(seconds);
}

std::optional<std::string> read_token(const Lookup& variable, const fs::path& hf_home) {
  if (is_on(first_set(variable, {"HF_HUB_DISABLE_IMPLICIT_TOKEN"}))) return std::nullopt;
  if (auto token = first_set(variable, {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"})) return token;
  // A shared HF_HOME can hold someone else's token, which is not ours to read.
  const fs::path file = path_from(variable, {"HF_TOKEN_PATH"}).value_or(hf_home / "token");
  if (::access(file.c_str(), R_OK) != 0) return std::nullopt;
  const std::string token(trim(read_text_file(file)));
  return token.empty() ? std::nullopt : std::optional(token);
}

}  // namespace

HubSettings read_hub_settings(const Lookup& variable) {
  HubSettings settings;
  settings.endpoint = first_set(variable, {"HF_ENDPOINT"}).value_or(settings.endpoint);
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();
  if (!settings.endpoint.starts_with("https://") && !settings.endpoint.starts_with("http://")) {
    throw InputError("HF_ENDPOINT must be a URL that starts with https:// or http://");
  }
  const fs::path caches = path_from(variable, {"XDG_CACHE_HOME"}).value_or(home_folder(variable) / ".cache");
  const fs::path hf_home = path_from(variable, {"HF_HOME"}).value_or(caches / "huggingface");
  settings.cache =
      fs::absolute(path_from(variable, {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}).value_or(hf_home / "hub"));
  settings.token = read_token(variable, hf_home);
  settings.offline = is_on(first_set(variable, {"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}));
  read_timeout(variable, "HF_HUB_ETAG_TIMEOUT", settings.listing_timeout);
  read_timeout(variable, "HF_HUB_DOWNLOAD_TIMEOUT", settings.download_timeout);
  return settings;
}

}  // namespace assay
