#include <utility>

#include "harness/route/http/dialects.h"

namespace assay {
namespace {

// Builds from before "stop_type" have a flag for each.
std::optional<std::string> finish_reason_in(const Json& document) {
  const std::string type = text_member(document, "stop_type").value_or("eos");
  if (type == "limit" || json_member(document, "stopped_limit") == true ||
      json_member(document, "truncated") == true) {
    return "length";
  }
  if (type == "none") return std::nullopt;
  return type == "word" ? "stop" : type;
}

void read_reply(const Json& document, ServerReply& reply) {
  reply.text += text_member(document, "content").value_or("");
  const TokenIds ids = ids_member(document, "tokens");
  reply.tokens.insert(reply.tokens.end(), ids.begin(), ids.end());

  const std::string stop_type = text_member(document, "stop_type").value_or("none");
  if (json_member(document, "stop") != true && stop_type == "none") return;
  reply.finish_reason = finish_reason_in(document);
  reply.prompt_tokens = count_member(document, "tokens_evaluated");
  reply.completion_tokens = count_member(document, "tokens_predicted");
  reply.cached_tokens = count_member(json_member(document, "timings"), "cache_n");
}

// A stream has no event for a token that ends inside a character. The text is whole, and stands in.
void read_event(const Json& document, ServerReply& reply) {
  read_reply(document, reply);
  if (reply.completion_tokens && std::cmp_not_equal(*reply.completion_tokens, reply.tokens.size())) {
    reply.tokens.clear();
  }
}

ServerCall llama_cpp_call(const GenerateRequest& request, const BodyOptions& options) {
  ServerCall call{.path = "/completion",
                  .body = {{"model", options.model},
                           {"n_predict", request.max_new_tokens},
                           {"temperature", 0},
                           {"top_k", 1},
                           {"top_p", 1},
                           {"min_p", 0},
                           {"typical_p", 1},
                           {"top_n_sigma", -1},
                           {"dynatemp_range", 0},
                           {"repeat_penalty", 1},
                           {"presence_penalty", 0},
                           {"frequency_penalty", 0},
                           {"dry_multiplier", 0},
                           {"xtc_probability", 0},
                           {"mirostat", 0},
                           {"seed", 0},
                           {"ignore_eos", false},
                           {"cache_prompt", !options.cache_salt},
                           {"return_tokens", true},
                           {"stream", options.stream}},
                  .read = options.stream ? read_event : read_reply,
                  .stream = options.stream,
                  .prompt = request.prompt.ids};
  if (request.grammar) call.body["json_schema"] = request.grammar->schema;
  return call;
}

}  // namespace

const Dialect kLlamaCppDialect = {.kind = "llama.cpp",
                                  .generate = llama_cpp_call,
                                  .cache_switch = CacheSwitch::kCertain,
                                  .is_under_v1 = false};

}  // namespace assay
