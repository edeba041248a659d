// What a server says of itself, whichever dialect the route speaks to it. The questions throw HttpError.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/route/http/server_client.h"

namespace assay {

inline constexpr std::string_view kLlamaServer = "llama-server";
inline constexpr std::string_view kThinkingOffInTemplate =
    R"({"chat_template_kwargs": {"enable_thinking": false}})";

struct ServerKind {
  std::string_view name;
  std::string_view page;  // that only this kind has
  std::string_view version_key;
  bool can_bypass_cache = false;  // it honours cache_salt or cache_prompt
  bool refuses_long_prompts = false;
  // For the body of a chat request. An engine takes what a request leaves out from the model's own settings.
  std::string_view no_penalties = "{}";
  std::string_view no_thinking = "{}";
};

struct ServerIdentity {
  const ServerKind* kind = nullptr;            // never null; "unknown" if it answers none of the questions
  std::map<std::string, std::string> details;  // only what a restart leaves the same
  std::optional<std::string> served_model;     // as asked for, or else the only one that it lists
  std::vector<std::string> listed_models;
  std::optional<std::int64_t> context_length;
  bool has_no_cache = false;
  std::optional<std::string> model_path;  // of what it loaded, as it spells that

  // Otherwise it is a hosted API or a gateway.
  bool is_engine() const { return !kind->page.empty(); }
};

ServerIdentity identify_server(ServerClient& client, const std::optional<std::string>& served_model);

// The status with which the server says that it cannot serve now, if it does.
std::optional<int> unavailability_of(ServerClient& client);

// Only Ollama tells these two, and the second only once the model is loaded.
std::optional<std::string> ask_weights_sha256(ServerClient& client, const ServerIdentity& identity);
std::optional<std::int64_t> ask_loaded_context(ServerClient& client, const ServerIdentity& identity);

// The ids of `text` by the served model's tokenizer; empty if the server does not tell.
TokenIds ask_token_ids(ServerClient& client, const ServerIdentity& identity, const std::string& text);

}  // namespace assay
