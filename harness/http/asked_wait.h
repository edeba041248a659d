// How long a server that is busy asks its client to wait.
#pragma once

#include <ctime>
#include <optional>
#include <string_view>

#include "harness/base/child_process.h"
#include "harness/http/http_client.h"

namespace assay {

// From retry-after-ms, Retry-After in seconds or as a date, a RateLimit window with nothing left, or the
// "retryDelay" in the body of Google's errors. Never negative.
std::optional<Seconds> asked_wait(const HttpResponse& response, std::time_t now);

// Says on stderr why nothing happens, if the wait is long. Throws EnvironmentError when the user interrupts.
void wait_for_server(std::string_view origin, Seconds wait);

}  // namespace assay
