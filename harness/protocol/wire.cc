#include "harness/protocol/wire.h"

#include <algorithm>
#include <array>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/protocol/tokens.h"

namespace assay {

// Outside the unnamed namespace, where the JSON library's lookup would not find them.
// NOLINTBEGIN(misc-use-anonymous-namespace)
static void to_json(Json& json, const CheckRequest& /*request*/) { json = Json::object(); }
static void from_json(const Json& /*json*/, CheckRequest& /*request*/) {}
static void to_json(Json& json, const MemoryRequest& /*request*/) { json = Json::object(); }
static void from_json(const Json& /*json*/, MemoryRequest& /*request*/) {}
// NOLINTEND(misc-use-anonymous-namespace)

namespace {

// In the order of the variants.
constexpr std::array<std::string_view, std::variant_size_v<Request>> kOperations = {
    "hello", "load", "check", "generate", "score", "expand", "trace", "memory"};

// The JSON library would turn 1.5, true or 2^32 + 1 into the id 1.
void check_ids(const Json& ids) {
  constexpr int kWrongType = 302;  // the library's number for it
  for (const Json& id : ids) {
    if (id.is_number_integer() && id.get<double>() == id.get<TokenId>()) continue;
    throw Json::type_error::create(kWrongType, dump_compact(id) + " is not a token id", nullptr);
  }
}

template <typename Message>
Message read_message(const Json& json) {
  auto message = json.get<Message>();
  if constexpr (requires { message.prompt; }) check_ids(json["prompt"]["ids"]);
  if constexpr (requires { message.tokens; }) check_ids(json["tokens"]);
  if constexpr (requires { message.end_tokens; }) check_ids(json["end_tokens"]);
  if constexpr (requires { message.candidates; }) {
    for (const Json& candidate : json["candidates"]) {
      check_ids(candidate["context"]);
      check_ids(candidate["value"]);
    }
  }
  return message;
}

template <typename Variant, std::size_t kIndex = 0>
Variant read_alternative(const Json& json, std::size_t index) {
  if constexpr (kIndex + 1 < std::variant_size_v<Variant>) {
    if (index != kIndex) return read_alternative<Variant, kIndex + 1>(json, index);
  }
  return read_message<std::variant_alternative_t<kIndex, Variant>>(json);
}

// The text of a request's members, each after a comma.
template <typename Message>
std::string members_of(const Message& message) {
  const std::string object = dump_compact(message);
  return object == "{}" ? "" : "," + object.substr(1, object.size() - 2);
}

// Timed requests are mostly ids, which go straight to text: through a Json they take several times as long.
std::string prompt_member(const Prompt& prompt) {
  return fmt::format(R"("prompt":{{"ids":{},"prefix_length":{}{}}})", dump_ids(prompt.ids),
                     prompt.prefix_length,
                     prompt.media.empty() ? "" : R"(,"media":)" + dump_compact(prompt.media));
}

std::string members_of(const GenerateRequest& request) {
  return fmt::format(R"(,{},"max_new_tokens":{},"end_tokens":{}{})", prompt_member(request.prompt),
                     request.max_new_tokens, dump_ids(request.end_tokens),
                     request.grammar ? R"(,"grammar":)" + dump_compact(*request.grammar) : "");
}

std::string members_of(const ScoreRequest& request) {
  std::string candidates;
  for (const auto& [context, value] : request.candidates) {
    candidates.append(candidates.empty() ? "" : ",").append(R"({"context":)").append(dump_ids(context));
    candidates.append(R"(,"value":)").append(dump_ids(value)).append("}");
  }
  return fmt::format(R"(,"method":{},{},"candidates":[{}]{})", dump_compact(request.method),
                     prompt_member(request.prompt), candidates,
                     request.fields.empty() ? "" : R"(,"fields":)" + dump_compact(request.fields));
}

}  // namespace

std::string encode_request(const Request& request) {
  return fmt::format("{{\"op\":\"{}\"{}}}\n", kOperations.at(request.index()),
                     std::visit([](const auto& message) { return members_of(message); }, request));
}

Request decode_request(std::string_view line) {
  const Json json = parse_json(line, "request");
  try {
    const auto operation = json.at("op").get<std::string>();
    const auto* const found = std::ranges::find(kOperations, operation);
    if (found == kOperations.end()) throw InputError("the runner has no operation \"{}\"", operation);
    return read_alternative<Request>(json, static_cast<std::size_t>(found - kOperations.begin()));
  } catch (const Json::exception& error) {
    throw InputError("malformed request: {}", error.what());
  }
}

std::string encode_reply(const Reply& reply) {
  return std::visit([](const auto& message) { return dump_compact(message); }, reply) + '\n';
}

std::string encode_failure(const std::exception& error) {
  const char* kind = dynamic_cast<const InputError*>(&error) != nullptr ? "input" : "environment";
  Json failure = {{"kind", kind}, {"message", error.what()}};
  if (dynamic_cast<const RunnerSpoiled*>(&error) != nullptr) failure["restart"] = true;
  return dump_compact({{"error", std::move(failure)}}) + '\n';
}

Reply decode_reply(std::string_view line, const Request& request) {
  const std::optional<Json> json = try_parse_json(line);
  if (!json) throw EnvironmentError("the runner's reply is not JSON: {}", abbreviate(line, 200));
  try {
    if (const auto error = json->find("error"); error != json->end()) {
      const auto message = error->at("message").get<std::string>();
      if (error->at("kind") == "input") throw InputError("{}", message);
      if (error->value("restart", false)) throw RunnerSpoiled("{}", message);
      throw EnvironmentError("{}", message);
    }
    // Checked before the rest, whose shape another version may have changed.
    if (std::holds_alternative<HelloRequest>(request) && json->at("protocol") != kProtocolVersion) {
      throw InputError("the runner speaks protocol {} and this assay speaks {}; build both from one release",
                       dump_compact(json->at("protocol")), kProtocolVersion);
    }
    return read_alternative<Reply>(*json, request.index());
  } catch (const Json::exception& error) {
    throw EnvironmentError("the runner's reply to \"{}\" is malformed: {}", kOperations.at(request.index()),
                           error.what());
  }
}

}  // namespace assay
