#include "harness/route/http/server_reply.h"
#include "harness/base/strings.h"
#include "harness/record/server_exchange.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>

namespace assay {
namespace {

const Json kNull;

[[noreturn]] void refuse(std::string_view key, std::string_view expected) {
  throw BadReply(fmt::format("the server's reply makes no sense: \"{}\" is not {}", key, expected));
}

bool is_count(const Json& value) {
  return value.is_number_unsigned() && value.get<std::uint64_t>() <= std::numeric_limits<TokenId>::max();
}

void read_usage(const Json& usage, ServerReply& reply) {
  reply.prompt_tokens = count_member(usage, "prompt_tokens");
  reply.completion_tokens = count_member(usage, "completion_tokens");
  reply.cached_tokens = count_member(json_member(usage, "prompt_tokens_details"), "cached_tokens");
  reply.reasoning_tokens = count_member(json_member(usage, "completion_tokens_details"), "reasoning_tokens");
  // Gemini counts its thinking, which it bills as output, only in the total.
  const std::int64_t output =
      count_member(usage, "total_tokens").value_or(0) - reply.prompt_tokens.value_or(0);
  if (reply.prompt_tokens && reply.completion_tokens && output > *reply.completion_tokens) {
    reply.reasoning_tokens = output - *reply.completion_tokens;
    reply.completion_tokens = output;
  }
}

}  // namespace

std::string ending_of(const ServerReply& reply, int max_new_tokens) {
  if (!reply.refusal.empty() || reply.finish_reason == kRefusal) return std::string(kRefusal);
  if (!reply.finish_reason) {
    const auto count = std::max<std::int64_t>(reply.completion_tokens.value_or(0), std::ssize(reply.tokens));
    if (count >= max_new_tokens) return "length";
    throw BadReply("the server broke the answer off: its reply has no finish reason");
  }
  const std::string& reason = *reply.finish_reason;
  if (reason == "stop" || reason == "eos" || reason == "eos_token" || reason == "stop_sequence")
    return "stop";
  if (reason == "length" || reason == "model_length") return "length";
  throw BadReply(fmt::format("the server ended the answer with \"{}\"", reason));
}

void take_reasoning_out(ServerReply& reply) {
  constexpr std::string_view kEnd = "</think>";
  if (!trim(reply.text).starts_with("<think>")) return;
  const std::size_t at = reply.text.find(kEnd);
  const std::size_t end = at == kNowhere ? reply.text.size() : at + kEnd.size();
  reply.reasoning += reply.text.substr(0, end);
  reply.text = std::string(trim(std::string_view(reply.text).substr(end)));
}

std::optional<std::string> text_member(const Json& parent, std::string_view key) {
  const Json& value = json_member(parent, key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) refuse(key, "a string");
  return value.get<std::string>();
}

std::optional<std::int64_t> count_member(const Json& parent, std::string_view key) {
  const Json& value = json_member(parent, key);
  if (value.is_null()) return std::nullopt;
  if (!is_count(value)) refuse(key, "a count");
  return value.get<std::int64_t>();
}

TokenIds ids_member(const Json& parent, std::string_view key) {
  const Json& list = json_member(parent, key);
  if (!list.is_null() && !list.is_array()) refuse(key, "a list of token ids");
  TokenIds ids;
  for (const Json& id : list) {
    if (!is_count(id)) refuse(key, "a list of token ids");
    ids.push_back(id.get<TokenId>());
  }
  return ids;
}

const Json& read_choice_and_usage(const Json& document, ServerReply& reply) {
  if (const Json& usage = json_member(document, "usage"); !usage.is_null()) read_usage(usage, reply);
  if (const Json& model = json_member(document, "model"); model.is_string() && reply.model.empty())
    reply.model = model.get<std::string>();
  const Json& choices = json_member(document, "choices");
  if (!choices.is_null() && !choices.is_array()) refuse("choices", "a list");
  const Json& choice = choices.empty() ? kNull : choices.front();
  if (auto reason = text_member(choice, "finish_reason"); reason && !reason->empty()) {
    reply.finish_reason = std::move(reason);
  }
  return choice;
}

std::optional<ReportedError> error_in(const Json& document) {
  if (document.is_array() && !document.empty()) return error_in(document.front());  // Gemini's
  const Json& choices = json_member(document, "choices");
  // OpenRouter reports a provider's error within the choice.
  if (choices.is_array() && !choices.empty() && choices.front().contains("error"))
    return error_in(choices.front());
  const Json& error = json_member(document, "object") == "error" ? document : json_member(document, "error");
  if (error.is_null()) return std::nullopt;
  const Json& words = error.contains("message") ? json_member(error, "message") : error;
  ReportedError reported{.words = words.is_string() ? words.get<std::string>() : dump_spaced(words)};
  if (const Json& raw = json_member(json_member(error, "metadata"), "raw"); !raw.is_null())
    reported.words += ": " + plain_text(raw);
  reported.code = json_member(error, "code");
  return reported;
}

}  // namespace assay
