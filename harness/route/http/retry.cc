#include "harness/route/http/retry.h"

#include <curl/curl.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace assay {

bool is_worth_retrying(int status) {
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

Seconds wait_before_retry(const std::string& retry_after, int retries_so_far, std::time_t now) {
  constexpr double kLongestSeconds = 60;
  double seconds = std::ldexp(0.25, retries_so_far);
  if (!retry_after.empty() && retry_after.find_first_not_of("0123456789.") == std::string::npos) {
    seconds = std::strtod(retry_after.c_str(), nullptr);
  } else if (const std::time_t date = curl_getdate(retry_after.c_str(), nullptr); date >= 0) {
    seconds = std::difftime(date, now);
  }
  return Seconds(std::clamp(seconds, 0.0, kLongestSeconds));
}

}  // namespace assay
