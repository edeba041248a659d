// A server's reply in no server's spelling, and the means to read one.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/tokens.h"

namespace assay {

// A reply that fails its request. The message may quote the server, so it is neither masked nor short.
class BadReply : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Built up from one JSON document, or from each event of a stream.
struct ServerReply {
  TokenIds tokens;
  std::string text;
  std::string reasoning;  // tokens that are no part of the answer
  std::string refusal;
  std::string model;
  std::optional<std::string> finish_reason;
  std::optional<std::int64_t> prompt_tokens;
  std::optional<std::int64_t> completion_tokens;
  std::optional<std::int64_t> cached_tokens;
  std::optional<std::int64_t> reasoning_tokens;  // among the completion's
  std::vector<std::optional<double>> log_probabilities;

  bool has_output() const {
    return !tokens.empty() || !text.empty() || !reasoning.empty() || !refusal.empty();
  }

  // Hidden reasoning may show only as a limit that was reached with nothing said.
  bool has_reasoned() const {
    return !reasoning.empty() || reasoning_tokens > 0 ||
           (finish_reason == "length" && !has_output() && completion_tokens != 0);
  }
};

// "stop", "length" or kRefusal, whatever the server calls them. Throws BadReply if the server gave the answer
// up, or if nothing shows that it is whole.
std::string ending_of(const ServerReply& reply, int max_new_tokens);

// Moves a <think> block at the start of the text to the reasoning, as a server with a parser for it would.
void take_reasoning_out(ServerReply& reply);

// Adds a document to the reply. Throws BadReply, as all of these do for a value of the wrong type.
using ReplyReader = void (*)(const Json& document, ServerReply& reply);

std::optional<std::string> text_member(const Json& parent, std::string_view key);
std::optional<std::int64_t> count_member(const Json& parent, std::string_view key);
TokenIds ids_member(const Json& parent, std::string_view key);

// What the two OpenAI dialects share: reads `usage` and the finish reason, and returns the first choice,
// which is null in a stream's usage chunk.
const Json& read_choice_and_usage(const Json& document, ServerReply& reply);

struct ReportedError {
  std::string words;  // the server's own
  Json code;          // a status, a name, or null
};

std::optional<ReportedError> error_in(const Json& document);

}  // namespace assay
