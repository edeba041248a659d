// When an HTTP request is tried again, and after how long.
#pragma once

#include <ctime>
#include <string>

#include "harness/base/child_process.h"

namespace assay {

inline constexpr int kMaxRetries = 2;

bool is_worth_retrying(int status);

// What Retry-After asks for, as seconds or as a date, up to a minute. Without one that can be read, a quarter
// of a second, doubled for each retry so far.
Seconds wait_before_retry(const std::string& retry_after, int retries_so_far, std::time_t now);

}  // namespace assay
