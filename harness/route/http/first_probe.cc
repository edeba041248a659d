#include "harness/route/http/first_probe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// By how much they save. The last two are for a model that cannot stop thinking.
constexpr auto kThinkingSwitches =
    std::to_array<std::string_view>({R"({"reasoning_effort": "none"})", kThinkingOffInTemplate,
                                     R"({"reasoning_effort": "minimal"})", R"({"reasoning_effort": "low"})"});

bool turn_on(bool& quirk) { return !std::exchange(quirk, true); }

bool drops(const Quirks& quirks, const char* key) {
  return quirks.patch.contains(key) && quirks.patch.at(key).is_null();
}

bool drop(Quirks& quirks, const char* key) {
  if (drops(quirks, key)) return false;
  quirks.patch[key] = nullptr;
  return true;
}

// Changes one quirk that the refusal speaks of and that was not yet tried.
bool mend(const Dialect& dialect, std::string_view refusal, Quirks& quirks) {
  const auto names = [&](std::string_view word) { return refusal.find(word) != kNowhere; };
  if (dialect.chat == nullptr) {
    return (names("json_schema") && turn_on(quirks.wants_schema_as_text)) ||
           (names("max_tokens") && turn_on(quirks.must_generate));
  }
  if (names("max_completion_tokens") && names("max_tokens") && turn_on(quirks.wants_max_completion_tokens))
    return true;
  if (names("top_p must be 1")) return quirks.patch.emplace("top_p", 1).second;
  for (const auto& [key, value] : quirks.patch.get_ref<const Json::object_t&>()) {
    // vLLM names only "chat_template" where it refuses "chat_template_kwargs".
    if (value.is_null() || !names(replace_all(key, "_kwargs", ""))) continue;
    quirks.patch.erase(std::string(key));
    return true;
  }
  return (names("stream_options") && drop(quirks, "stream_options")) ||
         (names("temperature") && drop(quirks, "temperature")) ||
         (names("max_tokens") && turn_on(quirks.wants_max_completion_tokens));
}

bool shows_reasoning(ServerReply reply) {
  take_reasoning_out(reply);
  return reply.has_reasoned();
}

// Such as a proxy's page for logging in.
bool is_web_page(const CallResult& result) {
  return result.status == 200 && result.failure &&
         to_lower(result.exchange.raw_reply).find("</html>") != kNowhere;
}

bool sets_reasoning_itself(const ServerSpec& spec) {
  return spec.allows_reasoning || spec.extra_body.contains("reasoning") ||
         spec.extra_body.contains("reasoning_effort") || spec.extra_body.contains("chat_template_kwargs");
}

// A refusal need not name the switch, so each is tried by itself. Returns the reply under the best.
ServerReply think_least(ServerCaller& caller, const ServerCaller::Probe& probe, ServerReply reply) {
  const Quirks plain = caller.quirks();
  std::optional<Quirks> least;
  for (const std::string_view text : kThinkingSwitches) {
    const Json change = Json::parse(text);
    const bool is_off = text == kThinkingSwitches[0] || text == kThinkingSwitches[1];
    if (!is_off && (least || !shows_reasoning(reply))) break;
    caller.quirks() = plain;
    caller.quirks().patch.update(change);
    CallResult result = caller.call(probe);
    if (result.failure || (is_off && shows_reasoning(result.reply))) continue;
    least = caller.quirks();
    reply = std::move(result.reply);
    if (is_off) break;
  }
  caller.quirks() = least.value_or(plain);
  if (least && drops(*least, "temperature")) {
    // OpenAI takes a temperature from a model that does not reason.
    caller.quirks().patch.erase("temperature");
    if (caller.call(probe).failure) caller.quirks() = *least;
  }
  return reply;
}

std::optional<std::string> sampling_warning(const Quirks& quirks, const Json& extra_body) {
  const Json* const chosen = find_member(extra_body, "temperature");
  if (chosen != nullptr ? *chosen == 0 : !drops(quirks, "temperature")) return std::nullopt;
  return fmt::format("decoding is not greedy, since {}: answers may differ from one run to the next",
                     chosen != nullptr ? R"("extra_body" changes the temperature)"
                                       : "the server refuses a temperature of 0");
}

}  // namespace

CallResult probe_until_accepted(ServerCaller& caller, const std::function<CallResult()>& probe) {
  const Quirks before = caller.quirks();
  CallResult result = probe();
  std::string refusals = result.failure.value_or("");
  while (result.is_refused() && mend(caller.dialect(), result.failure.value_or(""), caller.quirks())) {
    result = probe();
    if (result.failure && refusals.find(*result.failure) == kNowhere) refusals += "; then " + *result.failure;
  }
  if (result.is_refused()) {
    result.failure = refusals;
    caller.quirks() = before;
  }
  return result;
}

ServerCaller::Probe plain_probe(const Dialect& dialect, int max_new_tokens) {
  // A model that decides for itself whether to think does not think about a greeting.
  return {.question = "Is 391 a prime number? Say only yes or no.",
          .max_new_tokens = dialect.chat != nullptr ? max_new_tokens : 1};
}

FirstProbe settle_quirks(ServerCaller& caller, const ServerIdentity& identity, int max_new_tokens) {
  const ServerSpec& spec = caller.client().spec();
  const bool is_chat = caller.dialect().chat != nullptr;
  const bool stops_thinking = is_chat && !sets_reasoning_itself(spec);
  Quirks& quirks = caller.quirks();
  if (is_chat) quirks.patch = Json::parse(identity.kind->no_penalties);
  if (stops_thinking) quirks.patch.update(Json::parse(identity.kind->no_thinking));

  const ServerCaller::Probe probe = plain_probe(caller.dialect(), max_new_tokens);
  CallResult result = probe_until_accepted(caller, [&] { return caller.call(probe); });
  if ((result.status >= 300 && result.status < 500 && setback_of(result.status) == Setback::kNone) ||
      is_web_page(result)) {
    throw InputError(
        "nothing was measured, since every request would fail: {}{}", result.failure.value_or(""),
        identity.served_model ? "" : R"(; the route names no "model", and the server lists none)");
  }
  FirstProbe found{.reply = std::move(result.reply)};
  if (stops_thinking && (shows_reasoning(found.reply) || drops(quirks, "temperature")))
    found.reply = think_least(caller, probe, std::move(found.reply));
  if (auto warning = sampling_warning(quirks, spec.extra_body)) found.warnings.push_back(std::move(*warning));
  return found;
}

std::string describe_quirks(const Quirks& quirks) {
  std::vector<std::string> parts;
  if (quirks.wants_max_completion_tokens) parts.emplace_back("max_completion_tokens in place of max_tokens");
  if (quirks.wants_schema_as_text) parts.emplace_back("json_schema as a string");
  if (quirks.must_generate) parts.emplace_back("max_tokens 1 when scoring");
  for (const auto& [key, value] : quirks.patch.get_ref<const Json::object_t&>())
    parts.push_back(value.is_null() ? "no " + key : fmt::format("{} {}", key, dump_compact(value)));
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace assay
