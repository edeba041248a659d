#include "harness/protocol/wire.h"

#include <algorithm>
#include <array>

#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay {

// Outside the unnamed namespace, where the JSON library's lookup would not find them.
// NOLINTBEGIN(misc-use-anonymous-namespace)
static void to_json(Json& json, const CheckRequest& /*request*/) { json = Json::object(); }
static void from_json(const Json& /*json*/, CheckRequest& /*request*/) {}
// NOLINTEND(misc-use-anonymous-namespace)

namespace {

// In the order of the variants.
constexpr std::array<std::string_view, std::variant_size_v<Request>> kOperations = {"hello", "load", "check",
                                                                                    "generate", "score"};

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

template <typename Variant>
Json write_alternative(const Variant& message) {
  return std::visit([](const auto& alternative) { return Json(alternative); }, message);
}

}  // namespace

std::string encode_request(const Request& request) {
  const Json json = write_alternative(request);
  // The ordered map copies its members when it grows, so the operation is spliced into the text.
  const std::string members = dump_compact(json);
  return fmt::format(R"({{"op":"{}"{}{})"
                     "\n",
                     kOperations.at(request.index()), json.empty() ? "" : ",",
                     std::string_view(members).substr(1));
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

std::string encode_reply(const Reply& reply) { return dump_compact(write_alternative(reply)) + '\n'; }

std::string encode_failure(const std::exception& error) {
  const char* kind = dynamic_cast<const InputError*>(&error) != nullptr ? "input" : "environment";
  return dump_compact({{"error", {{"kind", kind}, {"message", error.what()}}}}) + '\n';
}

Reply decode_reply(std::string_view line, const Request& request) {
  const std::optional<Json> json = try_parse_json(line);
  if (!json) throw EnvironmentError("the runner's reply is not JSON: {}", abbreviate(line, 200));
  try {
    if (const auto error = json->find("error"); error != json->end()) {
      const auto message = error->at("message").get<std::string>();
      if (error->at("kind") == "input") throw InputError("{}", message);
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
