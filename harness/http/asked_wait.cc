#include "harness/http/asked_wait.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "harness/base/interrupt.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::string_view kOfANumber = "0123456789.";

std::optional<double> plain_number(std::string_view text) {
  if (text.empty() || text.find_first_not_of(kOfANumber) != kNowhere) return std::nullopt;
  return std::strtod(std::string(text).c_str(), nullptr);
}

// The number that follows `lead`, in a text without spaces.
std::optional<double> number_after(std::string_view text, std::string_view lead) {
  const std::size_t at = text.find(lead);
  if (at == kNowhere) return std::nullopt;
  text.remove_prefix(at + lead.size());
  return plain_number(text.substr(0, text.find_first_not_of(kOfANumber)));
}

// As in `"api";r=0;t=55`: no request remains for 55 seconds, rounded down.
std::optional<double> end_of_spent_window(const std::string& header) {
  std::optional<double> latest;
  const std::string windows = replace_all(header, " ", "");
  for (const std::string_view window : split(windows, ',')) {
    const std::optional<double> left = number_after(window, ";t=");
    if (left && number_after(window, ";r=") == 0) latest = std::max(latest.value_or(0), *left + 1);
  }
  return latest;
}

std::optional<double> asked_seconds(const HttpResponse& response, std::time_t now) {
  if (const auto milliseconds = plain_number(response.header("retry-after-ms"))) return *milliseconds / 1000;
  const std::string after = response.header("retry-after");
  if (const auto seconds = plain_number(after)) return seconds;
  if (const std::time_t date = curl_getdate(after.c_str(), nullptr); date >= 0)
    return std::max(std::difftime(date, now), 0.0);
  if (const auto seconds = end_of_spent_window(response.header("ratelimit"))) return seconds;
  return number_after(replace_all(response.body, " ", ""), R"("retryDelay":")");
}

}  // namespace

std::optional<Seconds> asked_wait(const HttpResponse& response, std::time_t now) {
  const std::optional<double> seconds = asked_seconds(response, now);
  return seconds ? std::optional(Seconds(*seconds)) : std::nullopt;
}

void wait_for_server(std::string_view origin, Seconds wait) {
  if (wait >= Seconds(5)) fmt::print(stderr, "{} is busy; waiting {:.0f} s\n", origin, wait.count());
  sleep_unless_interrupted(wait);
}

}  // namespace assay
