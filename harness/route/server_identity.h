// What a server says of itself, whichever dialect the route speaks to it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "harness/route/server_client.h"

namespace assay {

struct ServerIdentity {
  std::map<std::string, std::string> details;  // only what a restart leaves the same
  std::optional<std::int64_t> context_length;
  bool can_bypass_cache = false;  // it is known to honour cache_salt or cache_prompt
};

// Throws HttpError. A server that answers none of the questions is "unknown".
ServerIdentity identify_server(ServerClient& client, const std::string& served_model);

}  // namespace assay
