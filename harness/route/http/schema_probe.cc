#include "harness/route/http/schema_probe.h"

#include <fmt/format.h>

#include <string_view>

#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/route/http/first_probe.h"

namespace assay {
namespace {

// It allows one answer, which no model would guess, and the prompt does not show it.
constexpr std::string_view kProbeSchema = R"({"type": "object", "required": ["zq"],
    "properties": {"zq": {"type": "string", "enum": ["vx7k"]}}, "additionalProperties": false})";

// White space counts for nothing, and a grammar may allow it up to the token limit.
bool follows_probe_schema(const ServerReply& reply) {
  constexpr std::string_view kAnswer = R"({"zq":"vx7k"})";
  std::string text = reply.text;
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return text == kAnswer || (reply.finish_reason == "length" && !text.empty() && kAnswer.starts_with(text));
}

CallResult send_schema(ServerCaller& caller, const Json& schema, bool is_strict, int max_new_tokens) {
  ServerCaller::Probe probe{
      .question = "Say hello in JSON.", .max_new_tokens = max_new_tokens, .is_strict = is_strict};
  probe.schema.emplace(schema);
  CallResult result = caller.call(probe);
  require_answered(result, "schemas");
  return result;
}

std::optional<std::string> fault_with_schemas(ServerCaller& caller) {
  constexpr int kAnswerTokens = 64;
  constexpr int kTokensWithReasoning = 2048;
  const auto send = [&](int tokens) { return send_schema(caller, Json::parse(kProbeSchema), true, tokens); };
  CallResult result = probe_until_accepted(caller, [&] { return send(kAnswerTokens); });
  if (result.reply.has_reasoned() && !follows_probe_schema(result.reply)) result = send(kTokensWithReasoning);
  if (result.failure) return fmt::format("a request with a schema failed ({})", *result.failure);
  if (follows_probe_schema(result.reply)) return std::nullopt;
  if (result.reply.has_reasoned() && result.reply.text.empty())
    return fmt::format("it spent a probe's {} tokens on reasoning", kTokensWithReasoning);
  return fmt::format("it ignores schemas, and answered \"{}\" to one that allows a single value",
                     caller.client().quote(result.reply.text));
}

}  // namespace

// llama-server refuses with 500, so that status is an answer.
void require_answered(const CallResult& probe, std::string_view purpose) {
  if (probe.status == 0 || (setback_of(probe.status) != Setback::kNone && probe.status != 500)) {
    throw EnvironmentError("while probing the server for {}: {}", purpose, probe.failure.value_or(""));
  }
}

SchemaSupport probe_schemas(ServerCaller& caller, std::span<const ServerSchema> schemas) {
  constexpr std::size_t kMostProbed = 32;
  constexpr std::size_t kMostWarnings = 3;
  if (std::optional<std::string> fault = fault_with_schemas(caller)) return {.fault = std::move(fault)};
  SchemaSupport support;
  std::size_t probed = 0;
  for (const ServerSchema& schema : schemas) {
    const bool is_probed = ++probed <= kMostProbed;
    const auto refusal_of = [&](const Json& form, bool is_strict) -> std::optional<std::string> {
      if (!is_probed) return std::nullopt;
      const CallResult result = send_schema(caller, form, is_strict, 16);
      return result.status == 200 ? std::nullopt : result.failure;
    };
    std::string why_loose = schema.strict.obstacle;
    if (schema.strict.schema) {
      const std::optional<std::string> refusal = refusal_of(*schema.strict.schema, true);
      if (!refusal) {
        support.strict_forms.emplace(dump_compact(schema.mask), *schema.strict.schema);
        continue;
      }
      why_loose = *refusal;
    }
    if (const std::optional<std::string> refusal = refusal_of(schema.mask, false)) {
      return {.fault = fmt::format(R"(it refuses the schema of case "{}" ({}){})", schema.case_id, *refusal,
                                   why_loose.empty() || why_loose == *refusal
                                       ? ""
                                       : ", which cannot go with \"strict\" either: " + why_loose)};
    }
    if (!why_loose.empty() && support.warnings.size() < kMostWarnings) {
      add_once(support.warnings,
               "grammar: a schema goes without \"strict\", so a hosted API may not hold answers to it: " +
                   why_loose);
    }
  }
  return support;
}

}  // namespace assay
