#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

// A finish reason, beside "stop" and "length".
inline constexpr std::string_view kRefusal = "refusal";

// What only a server has to say of a request, whether it succeeded or not. For a request that takes several
// HTTP requests, as scoring does, the id is the stem of theirs and the counts are sums.
struct ServerExchange {
  std::string request_id;
  int retries = 0;
  double retry_ms = 0;  // failed attempts and the waits after them; no part of any other time
  std::optional<double> ttft_ms;
  // As the server counts them.
  std::optional<std::int64_t> completion_tokens;
  std::optional<std::int64_t> prompt_tokens;
  std::optional<std::int64_t> cached_tokens;
  std::optional<std::int64_t> reasoning_tokens;  // among the completion's
  bool has_reasoned = false;
  std::string model;      // as the reply names it; like the next, empty if it does not
  std::string refusal;    // the model's words
  std::string raw_reply;  // the last attempt's body, without secrets
};

}  // namespace assay
