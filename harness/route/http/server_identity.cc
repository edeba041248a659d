#include "harness/route/http/server_identity.h"

#include <array>

#include "harness/base/strings.h"
#include "harness/record/run_record.h"

namespace assay {
namespace {

constexpr std::string_view kOllama = "Ollama";
constexpr std::string_view kNoRepetitionPenalty = R"({"repetition_penalty": 1})";
constexpr ServerKind kUnknownServer = {.name = "unknown"};
constexpr auto kKnownServers = std::to_array<ServerKind>({
    {kLlamaServer, "/props", "build_info", true, true,
     R"({"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0})", kThinkingOffInTemplate},
    {kVllm, "/version", "version", true, true, kNoRepetitionPenalty, kThinkingOffInTemplate},
    {"SGLang", "/server_info", "version", false, true, kNoRepetitionPenalty, kThinkingOffInTemplate},
    {kOllama, "/api/version", "version", false, false, R"({"presence_penalty": 0, "frequency_penalty": 0})",
     R"({"reasoning_effort": "none"})"},
});

// Null if the server has no such page.
Json json_in(const HttpResponse& response) {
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

Json find_model(const Json& list, std::string_view key, const ServerIdentity& identity) {
  const std::string model = identity.served_model.value_or("");
  for (const Json& entry : list) {
    if (json_member(entry, key) == model || json_member(entry, key) == model + ":latest") return entry;
  }
  return {};
}

Json ollama_entry(ServerClient& client, std::string_view page, const ServerIdentity& identity) {
  if (identity.kind->name != kOllama) return {};
  return find_model(json_member(json_in(client.ask(page)), "models"), "name", identity);
}

}  // namespace

ServerIdentity identify_server(ServerClient& client, const std::optional<std::string>& served_model) {
  ServerIdentity identity{
      .kind = &kUnknownServer, .details = {{"server_version", "unknown"}}, .served_model = served_model};
  const auto record = [&](const std::string& key, const Json& value) {
    if (!value.is_null()) identity.details[key] = client.quote(plain_text(value));
  };
  for (const ServerKind& known : kKnownServers) {
    const Json page = json_in(client.ask(known.page));
    if (!json_member(page, known.version_key).is_string()) continue;
    identity.kind = &known;
    record("server_version", json_member(page, known.version_key));
    record(std::string(kSlotsDetail), json_member(page, "total_slots"));
    identity.context_length =
        positive(json_member(json_member(page, "default_generation_settings"), "n_ctx"));
    identity.has_no_cache = json_member(page, "disable_radix_cache") == true;
    identity.model_path = text_of(json_member(page, "model_path"));
    break;
  }
  identity.details[std::string(kServerDetail)] = identity.kind->name;

  const Json models = json_member(json_in(client.ask_api("/models")), "data");
  for (const Json& entry : models) {
    if (auto id = text_of(json_member(entry, "id"))) identity.listed_models.push_back(std::move(*id));
  }
  if (!served_model && identity.listed_models.size() == 1) identity.served_model = identity.listed_models[0];
  const Json entry = find_model(models, "id", identity);
  if (!identity.context_length) identity.context_length = positive(json_member(entry, "max_model_len"));
  if (!identity.model_path) identity.model_path = text_of(json_member(entry, "root"));
  record("model_digest", json_member(ollama_entry(client, "/api/tags", identity), "digest"));
  return identity;
}

std::optional<int> unavailability_of(ServerClient& client) {
  // LiteLLM's /health sends a request to every model that it knows.
  if (const HttpResponse gateway = client.ask("/health/liveliness");
      gateway.ok() && gateway.body.find("alive") != kNowhere)
    return std::nullopt;
  const int status = client.ask("/health").status;
  return status >= 502 && status <= 504 ? std::optional(status) : std::nullopt;
}

std::optional<std::string> ask_weights_sha256(ServerClient& client, const ServerIdentity& identity) {
  if (identity.kind->name != kOllama) return std::nullopt;
  const Json page = json_in(client.ask("/api/show", {{"model", identity.served_model}}));
  const std::string modelfile = text_of(json_member(page, "modelfile")).value_or("");
  constexpr std::string_view kBlob = "sha256-";  // its files are named after their hashes
  for (const std::string_view line : split(modelfile, '\n')) {
    const std::size_t at = line.rfind(kBlob);
    if (line.starts_with("FROM ") && at != std::string_view::npos) {
      return std::string(trim(line.substr(at + kBlob.size())));
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> ask_loaded_context(ServerClient& client, const ServerIdentity& identity) {
  return positive(json_member(ollama_entry(client, "/api/ps", identity), "context_length"));
}

TokenIds ask_token_ids(ServerClient& client, const ServerIdentity& identity, const std::string& text) {
  if (!identity.is_engine()) return {};
  // "content" is llama-server's word.
  const Json page = json_in(client.ask("/tokenize", {{"model", identity.served_model},
                                                     {"prompt", text},
                                                     {"content", text},
                                                     {"add_special_tokens", false}}));
  try {
    return ids_member(page, "tokens");
  } catch (const BadReply&) {
    return {};
  }
}

}  // namespace assay
