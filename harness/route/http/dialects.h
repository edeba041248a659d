// How each kind of server spells a request and a reply. Every body asks for greedy decoding.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "harness/route/http/server_reply.h"
#include "harness/route/route.h"

namespace assay {

// Where a server departs from its dialect, as its identity and the probes before a run show.
struct Quirks {
  Json patch = Json::object();  // merged over each body, under the route's "extra_body"
  bool wants_max_completion_tokens = false;
  bool wants_schema_as_text = false;
  bool must_generate = false;  // it refuses to score with no new token
};

struct BodyOptions {
  std::string model;
  bool stream = false;
  std::optional<std::string> cache_salt;  // never used before; absent if the server may use its cache
  const Quirks* quirks = nullptr;
};

struct ServerCall {
  std::string_view path;  // under the route's base URL
  Json body;
  ReplyReader read = nullptr;
  bool stream = false;
  TokenIds prompt;  // the body's "prompt", kept apart: a long one costs over a millisecond as Json
};

// Whether BodyOptions::cache_salt keeps the server from its prefix cache. The second is probed by `generate`.
enum class CacheSwitch : char { kNone, kOnSomeServers, kCertain };

// Has either `generate` or `chat`.
struct Dialect {
  std::string_view kind;  // in a route file
  ServerCall (*generate)(const GenerateRequest&, const BodyOptions&) = nullptr;
  ServerCall (*chat)(const ChatRequest&, const BodyOptions&) = nullptr;
  // Asks for the log-probability of each id. Absent if the API cannot.
  ServerCall (*score)(const TokenIds&, const BodyOptions&) = nullptr;
  CacheSwitch cache_switch = CacheSwitch::kNone;
  bool is_under_v1 = true;  // on a host whose URL has no path
};

extern const Dialect kCompletionsDialect;
extern const Dialect kLlamaCppDialect;
extern const Dialect kChatDialect;
inline constexpr std::array kDialects = {&kCompletionsDialect, &kLlamaCppDialect, &kChatDialect};

// Null if no server has this kind.
inline const Dialect* find_dialect(std::string_view kind) {
  const auto* found = std::ranges::find(kDialects, kind, &Dialect::kind);
  return found == kDialects.end() ? nullptr : *found;
}

// OpenAI's way to ask for a schema. Servers drop the flat form, without the inner object, in silence.
Json response_format(const Json& schema, bool is_strict);

// The sum over the last `scored` of the `sent` ids. Throws BadReply if the reply does not hold them.
double sum_log_probabilities(const ServerReply& reply, std::size_t sent, std::size_t scored);

}  // namespace assay
