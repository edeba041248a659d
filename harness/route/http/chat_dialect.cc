#include "harness/route/http/dialects.h"

namespace assay {
namespace {

void read_message(const Json& document, ServerReply& reply) {
  const Json& choice = read_choice_and_usage(document, reply);
  const Json& delta = json_member(choice, "delta");
  const Json& message = delta.is_null() ? json_member(choice, "message") : delta;
  reply.text += text_member(message, "content").value_or("");
  // Some servers send both, with the same text.
  const std::string reasoning = text_member(message, "reasoning").value_or("");
  reply.reasoning += reasoning.empty() ? text_member(message, "reasoning_content").value_or("") : reasoning;
}

// Only keys of OpenAI's own API: hosted ones refuse any other.
ServerCall chat_call(const ChatRequest& request, const BodyOptions& options) {
  Json messages = Json::array();
  for (const Turn& turn : request.turns) messages.push_back({{"role", turn.role}, {"content", turn.content}});
  Json body = {{"model", options.model},
               {"messages", std::move(messages)},
               {"max_tokens", request.max_new_tokens},
               {"temperature", 0},
               {"top_p", 1},
               {"presence_penalty", 0},
               {"frequency_penalty", 0},
               {"seed", 0},
               {"stream", options.stream}};
  if (options.stream) body["stream_options"] = {{"include_usage", true}};
  if (request.schema) body["response_format"] = response_format(*request.schema);
  return {"/v1/chat/completions", std::move(body), read_message, options.stream};
}

}  // namespace

const Dialect kChatDialect = {.kind = "chat", .chat = chat_call};

Json response_format(const Json& schema) {
  return {{"type", "json_schema"},
          {"json_schema", {{"name", "answer"}, {"strict", true}, {"schema", schema}}}};
}

}  // namespace assay
