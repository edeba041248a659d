// What a server says of itself, whichever dialect the route speaks to it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "harness/route/http/server_client.h"

namespace assay {

struct ServerIdentity {
  std::map<std::string, std::string> details;  // only what a restart leaves the same
  std::optional<std::int64_t> context_length;
  bool can_bypass_cache = false;          // it is known to honour cache_salt or cache_prompt
  std::optional<std::string> model_path;  // of what it loaded, as it spells that
};

// Throws HttpError. A server that answers none of the questions is "unknown".
ServerIdentity identify_server(ServerClient& client, const std::string& served_model);

// The SHA-256 of the file that the server runs the model from, which only Ollama tells. Throws HttpError.
std::optional<std::string> ask_weights_sha256(ServerClient& client, const ServerIdentity& identity,
                                              const std::string& served_model);

}  // namespace assay
