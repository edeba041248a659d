#include "harness/route/http/dialects.h"

namespace assay {
namespace {

// A text, or a list of parts: {"type": "text"}, "refusal", and "thinking", which holds content in turn.
void read_content(const Json& parent, std::string_view key, std::string& text, ServerReply& reply) {
  const Json& content = json_member(parent, key);
  if (!content.is_array()) {
    text += text_member(parent, key).value_or("");
    return;
  }
  for (const Json& part : content) {
    const Json& type = json_member(part, "type");
    (type == "thinking" || type == "reasoning" ? reply.reasoning : text) +=
        text_member(part, "text").value_or("");
    read_content(part, "thinking", reply.reasoning, reply);
    reply.refusal += text_member(part, "refusal").value_or("");
  }
}

void read_message(const Json& document, ServerReply& reply) {
  const Json& choice = read_choice_and_usage(document, reply);
  const Json& delta = json_member(choice, "delta");
  const Json& message = delta.is_null() ? json_member(choice, "message") : delta;
  read_content(message, "content", reply.text, reply);
  reply.refusal += text_member(message, "refusal").value_or("");
  // Some servers send both, with the same text.
  const std::string reasoning = text_member(message, "reasoning").value_or("");
  reply.reasoning += reasoning.empty() ? text_member(message, "reasoning_content").value_or("") : reasoning;
}

// Each further key, even a seed or a penalty of 0, is refused by some hosted API.
ServerCall chat_call(const ChatRequest& request, const BodyOptions& options) {
  Json messages = Json::array();
  for (const Turn& turn : request.turns) messages.push_back({{"role", turn.role}, {"content", turn.content}});
  Json body = {{"model", options.model},
               {"messages", std::move(messages)},
               {options.quirks->wants_max_completion_tokens ? "max_completion_tokens" : "max_tokens",
                request.max_new_tokens},
               {"temperature", 0},
               {"stream", options.stream}};
  if (options.stream) body["stream_options"] = {{"include_usage", true}};
  if (request.schema) body["response_format"] = response_format(*request.schema, request.is_strict);
  return {"/chat/completions", std::move(body), read_message, options.stream};
}

}  // namespace

const Dialect kChatDialect = {.kind = "chat", .chat = chat_call};

Json response_format(const Json& schema, bool is_strict) {
  Json format = {{"name", "answer"}, {"strict", true}, {"schema", schema}};
  if (!is_strict) format.erase("strict");
  return {{"type", "json_schema"}, {"json_schema", std::move(format)}};
}

}  // namespace assay
