#include "harness/route/http/server_identity.h"

#include <array>

#include "harness/base/strings.h"

namespace assay {
namespace {

struct KnownServer {
  std::string_view name;
  std::string_view path;
  std::string_view version_key;
  bool can_bypass_cache;
};

constexpr auto kKnownServers = std::to_array<KnownServer>({
    {"llama-server", "/props", "build_info", true},
    {"vLLM", "/version", "version", true},
    {"Ollama", "/api/version", "version", false},
    {"SGLang", "/server_info", "version", false},
});

// Null if the server has no such page.
Json ask(ServerClient& client, std::string_view path, const Json& body = {}) {
  const HttpResponse response = client.ask(path, body);
  return response.ok() ? try_parse_json(response.body).value_or(Json()) : Json();
}

std::optional<std::int64_t> positive(const Json& value) {
  if (!value.is_number_integer() || value.get<std::int64_t>() <= 0) return std::nullopt;
  return value.get<std::int64_t>();
}

std::optional<std::string> text_of(const Json& value) {
  return value.is_string() && !value.get_ref<const std::string&>().empty()
             ? std::optional(value.get<std::string>())
             : std::nullopt;
}

Json find_model(const Json& list, std::string_view key, const std::string& model) {
  for (const Json& entry : list) {
    if (json_member(entry, key) == model || json_member(entry, key) == model + ":latest") return entry;
  }
  return {};
}

}  // namespace

ServerIdentity identify_server(ServerClient& client, const std::string& served_model) {
  ServerIdentity identity{.details = {{"server", "unknown"}, {"server_version", "unknown"}}};
  const auto record = [&](const std::string& key, const Json& value) {
    if (value.is_null()) return;
    identity.details[key] = client.quote(plain_text(value));
  };
  for (const KnownServer& known : kKnownServers) {
    const Json page = ask(client, known.path);
    if (!json_member(page, known.version_key).is_string()) continue;
    identity.details["server"] = known.name;
    identity.can_bypass_cache = known.can_bypass_cache;
    record("server_version", json_member(page, known.version_key));
    record("server_slots", json_member(page, "total_slots"));
    identity.context_length =
        positive(json_member(json_member(page, "default_generation_settings"), "n_ctx"));
    identity.model_path = text_of(json_member(page, "model_path"));
    break;
  }
  if (identity.details["server"] == "Ollama") {
    const Json entry = find_model(json_member(ask(client, "/api/tags"), "models"), "name", served_model);
    record("model_digest", json_member(entry, "digest"));
  } else if (!identity.context_length) {
    const Json entry = find_model(json_member(ask(client, "/v1/models"), "data"), "id", served_model);
    identity.context_length = positive(json_member(entry, "max_model_len"));
    if (!identity.model_path) identity.model_path = text_of(json_member(entry, "root"));
  }
  return identity;
}

std::optional<std::string> ask_weights_sha256(ServerClient& client, const ServerIdentity& identity,
                                              const std::string& served_model) {
  if (identity.details.at("server") != "Ollama") return std::nullopt;
  const std::string modelfile =
      text_of(json_member(ask(client, "/api/show", {{"model", served_model}}), "modelfile")).value_or("");
  constexpr std::string_view kBlob = "sha256-";  // its files are named after their hashes
  for (const std::string_view line : split(modelfile, '\n')) {
    const std::size_t at = line.rfind(kBlob);
    if (line.starts_with("FROM ") && at != std::string_view::npos) {
      return std::string(trim(line.substr(at + kBlob.size())));
    }
  }
  return std::nullopt;
}

}  // namespace assay
