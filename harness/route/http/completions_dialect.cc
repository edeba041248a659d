#include <fmt/format.h>

#include <cmath>
#include <span>

#include "harness/base/strings.h"
#include "harness/route/http/dialects.h"

namespace assay {
namespace {

constexpr std::string_view kPath = "/completions";

Json greedy_body(int max_tokens, const BodyOptions& options) {
  Json body = {{"model", options.model},
               {"max_tokens", max_tokens},
               {"temperature", 0},
               {"top_p", 1},
               {"top_k", 1},
               {"min_p", 0},
               {"repetition_penalty", 1},
               {"repeat_penalty", 1},  // llama-server's spelling, as is cache_prompt
               {"presence_penalty", 0},
               {"frequency_penalty", 0},
               {"seed", 0},
               {"n", 1},
               {"cache_prompt", !options.cache_salt}};
  if (options.cache_salt) body["cache_salt"] = *options.cache_salt;
  return body;
}

void read_generation(const Json& document, ServerReply& reply) {
  const Json& choice = read_choice_and_usage(document, reply);
  reply.text += text_member(choice, "text").value_or("");
  const TokenIds ids = ids_member(choice, "token_ids");
  reply.tokens.insert(reply.tokens.end(), ids.begin(), ids.end());
}

void read_scores(const Json& document, ServerReply& reply) {
  const Json& choice = read_choice_and_usage(document, reply);
  for (const Json& value : json_member(json_member(choice, "logprobs"), "token_logprobs")) {
    reply.log_probabilities.push_back(value.is_number() ? std::optional(value.get<double>()) : std::nullopt);
  }
}

ServerCall completions_call(const GenerateRequest& request, const BodyOptions& options) {
  Json body = greedy_body(request.max_new_tokens, options);
  body["stop_token_ids"] = request.end_tokens;
  body["return_token_ids"] = true;
  body["stream"] = options.stream;
  if (options.stream) body["stream_options"] = {{"include_usage", true}};
  if (request.grammar) {
    const Json& schema = request.grammar->schema;
    body["response_format"] = response_format(schema, true);
    // llama-server's spelling, and SGLang's.
    body["json_schema"] = options.quirks->wants_schema_as_text ? Json(dump_compact(schema)) : schema;
  }
  return {kPath, std::move(body), read_generation, options.stream, request.prompt.ids};
}

ServerCall scoring_call(const TokenIds& ids, const BodyOptions& options) {
  Json body = greedy_body(options.quirks->must_generate ? 1 : 0, options);
  body["echo"] = true;
  body["logprobs"] = 1;
  body["stream"] = false;
  return {.path = kPath, .body = std::move(body), .read = read_scores, .prompt = ids};
}

}  // namespace

const Dialect kCompletionsDialect = {.kind = "completions",
                                     .generate = completions_call,
                                     .score = scoring_call,
                                     .cache_switch = CacheSwitch::kOnSomeServers};

double sum_log_probabilities(const ServerReply& reply, std::size_t sent, std::size_t scored) {
  if (reply.finish_reason) ending_of(reply, 0);  // throws for one such as "abort"
  // Some servers generate one token even when asked for none.
  const std::size_t count = reply.log_probabilities.size();
  const std::int64_t generated = reply.completion_tokens.value_or(0);
  const bool with_one_new = generated == 1 && count == sent + 1;
  if (generated > 1 || (count != sent && !with_one_new)) {
    throw BadReply(fmt::format("the reply holds no log-probabilities of the prompt's tokens: {} for {}",
                               counted(count, "value"), counted(sent, "token")));
  }
  constexpr double kRoundingAboveZero = 1e-3;
  double sum = 0;
  for (const std::optional<double>& value : std::span(reply.log_probabilities).first(sent).last(scored)) {
    sum += value.value_or(0);
    if (!value || *value > kRoundingAboveZero || !std::isfinite(sum)) {
      throw BadReply("the server's reply makes no sense: a log-probability is missing or out of range");
    }
  }
  return sum;
}

}  // namespace assay
