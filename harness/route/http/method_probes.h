// Whether a server can do a run's methods, and what must be said of its cache.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/route/http/server_caller.h"
#include "harness/route/http/server_identity.h"

namespace assay {

// Those that the run can do without; lacking any other is an InputError.
std::vector<std::string> lacking_methods(const Dialect& dialect, const RouteNeeds& needs);

// Throws InputError unless the server gives log-probabilities of a prompt's tokens.
void require_scoring(ServerCaller& caller, const std::string& method);

// Nothing if the server's prefix cache is certainly off.
std::optional<std::string> cache_warning(ServerCaller& caller, const ServerIdentity& identity,
                                         bool prefix_cache);

}  // namespace assay
