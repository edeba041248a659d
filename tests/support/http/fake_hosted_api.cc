#include "tests/support/http/fake_hosted_api.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tests/support/http/fake_inference.h"

namespace assay {
namespace {

std::string chat_target_of(const std::string& provider) {
  const std::map<std::string, std::string> targets = {
      {"gemini", "/v1beta/openai/chat/completions"},
      {"azure", "/openai/deployments/gpt-5.4-mini/chat/completions?api-version=2025-04-01-preview"},
      {"openrouter", "/api/v1/chat/completions"}};
  return targets.contains(provider) ? targets.at(provider) : "/v1/chat/completions";
}

Json first_allowed(const Json& part, const Json& root) {
  if (part.contains("$ref"))
    return first_allowed(root.at(Json::json_pointer(part["$ref"].get<std::string>().substr(1))), root);
  if (part.contains("anyOf")) return first_allowed(part["anyOf"][0], root);
  if (part.contains("enum")) return part["enum"][0];
  if (!part.contains("properties")) return json_member(part, "type") == "boolean" ? Json(true) : Json("a");
  Json object = Json::object();
  for (const auto& member : part["properties"].items())
    object[member.key()] = first_allowed(member.value(), root);
  return object;
}

}  // namespace

std::string strict_mode_fault(const Json& schema) {
  if (schema.contains("$ref")) return schema.size() == 1 ? "" : "$ref cannot have keywords";
  for (const char* keyword : {"oneOf", "allOf", "default", "minLength", "prefixItems"}) {
    if (schema.contains(keyword)) return fmt::format("'{}' is not permitted", keyword);
  }
  if (!schema.contains("type") && !schema.contains("anyOf")) return "schema must have a 'type' key";
  if (json_member(schema, "type") == "object") {
    if (json_member(schema, "additionalProperties") != false)
      return "'additionalProperties' is required to be supplied and to be false";
    if (json_member(schema, "required").size() != json_member(schema, "properties").size())
      return "'required' must include every key in properties";
  }
  for (const char* keyword : {"properties", "$defs", "anyOf"}) {
    for (const Json& part : json_member(schema, keyword)) {
      if (std::string fault = strict_mode_fault(part); !fault.empty()) return fault;
    }
  }
  return schema.contains("items") ? strict_mode_fault(schema["items"]) : "";
}

FakeHostedApi::FakeHostedApi(std::string provider)
    : server([this](const ServedRequest& request) { return serve(request); }),
      provider_(std::move(provider)) {}

std::vector<Json> FakeHostedApi::take_bodies() {
  std::vector<Json> bodies;
  for (const ServedRequest& request : server.take_requests()) {
    if (request.method == "POST") bodies.push_back(Json::parse(request.body));
  }
  return bodies;
}

ServedReply FakeHostedApi::refuse(int status, const std::string& words) const {
  Json error = {{"error", {{"message", words}, {"code", status}}}};
  if (provider_ == "gemini") error = Json::array({error});
  if (provider_ == "mistral") error = {{"object", "error"}, {"message", words}};
  return {.status = status, .body = dump_compact(error)};
}

bool FakeHostedApi::thinks_on(const Json& body) const {
  return reasons && json_member(body, "reasoning_effort") != "none";
}

std::string FakeHostedApi::fault_in(const Json& body) const {
  const bool is_openai = provider_ == "openai" || provider_ == "azure";
  std::set<std::string> known = {"model",       "messages", "stream",         "max_tokens",
                                 "temperature", "top_p",    "response_format"};
  if (provider_ != "mistral") known.insert({"stream_options", "max_completion_tokens"});
  if (reasons) known.insert("reasoning_effort");
  for (const auto& member : body.items()) {
    if (!known.contains(member.key()) && provider_ != "openrouter" && provider_ != "anthropic")
      return fmt::format("Unknown name \"{}\": Cannot find field.", member.key());
  }
  if (must_reason && body.contains("reasoning_effort") && body["reasoning_effort"] != "low")
    return "Request contains an invalid argument.";
  if (is_openai && reasons && body.contains("max_tokens")) {
    return "Unsupported parameter: 'max_tokens' is not supported with this model. Use "
           "'max_completion_tokens' instead.";
  }
  if (is_openai && thinks_on(body) && body.value("temperature", 1) != 1)
    return "Unsupported value: 'temperature' does not support 0 with this model.";
  if (provider_ == "anthropic" && body.contains("temperature") && body.contains("top_p"))
    return "`temperature` and `top_p` cannot both be specified for this model.";
  if (provider_ == "mistral" && json_member(body, "temperature") == 0 && json_member(body, "top_p") != 1)
    return "top_p must be 1 when using greedy sampling.";
  const Json& format = json_member(json_member(body, "response_format"), "json_schema");
  if (format.is_null()) return "";
  if (json_member(format, "strict") != true)
    return provider_ == "anthropic" ? "response_format.json_schema.strict: Field required" : "";
  const std::string fault = strict_mode_fault(format["schema"]);
  return fault.empty() ? "" : "Invalid schema for response_format 'answer': " + fault;
}

ServedReply FakeHostedApi::answer(const Json& body) const {
  constexpr int kAnswerTokens = 10;
  const int limit = body.value("max_tokens", body.value("max_completion_tokens", 0));
  const int thought = thinks_on(body) ? std::min(reasoning_tokens, limit) : 0;
  const bool is_spent = thought == limit;
  const Json& schema =
      json_member(json_member(json_member(body, "response_format"), "json_schema"), "schema");
  const std::string text = schema.is_null() ? R"({"topic": "billing", "urgent": true})"
                                            : dump_compact(first_allowed(schema, schema));
  Json content = is_spent ? "" : text;
  if (provider_ == "mistral" && thought > 0) {
    const auto part = [](const Json& words) { return Json{{"type", "text"}, {"text", words}}; };
    content = {{{"type", "thinking"}, {"thinking", Json::array({part("Hm.")})}}, part(content)};
  }
  const int prompt = static_cast<int>(dump_compact(body["messages"]).size() / 4);
  const int output = thought + (is_spent ? 0 : kAnswerTokens);
  Json usage = {{"prompt_tokens", prompt},
                {"completion_tokens", provider_ == "gemini" ? output - thought : output},
                {"total_tokens", prompt + output}};
  if (provider_ == "openai" || provider_ == "azure")
    usage["completion_tokens_details"] = {{"reasoning_tokens", thought}};
  const bool streams = body.value("stream", false);
  const Json choice = {{streams ? "delta" : "message", {{"content", content}}},
                       {"finish_reason", is_spent ? "length" : "stop"}};
  const std::string document = dump_compact({{"model", body["model"].get<std::string>() + "-2027"},
                                             {"choices", Json::array({choice})},
                                             {"usage", usage}});
  if (!streams) return {.body = document};
  return {.body = ": keep-alive\n\n" + event(R"({"choices": [], "model": ""})") + event(document) +
                  event("[DONE]")};
}

ServedReply FakeHostedApi::serve(const ServedRequest& request) const {
  if (request.method != "POST" || request.target != chat_target_of(provider_))
    return refuse(404, "Resource not found");
  const bool is_azure = provider_ == "azure";
  const auto sent = request.headers.find(is_azure ? "api-key" : "authorization");
  const std::string key = sent == request.headers.end() ? "" : sent->second;
  if (key != fmt::format("{}{}", is_azure ? "" : "Bearer ", kKey))
    return refuse(provider_ == "gemini" ? 400 : 401, "Incorrect API key provided: " + key);
  const Json body = Json::parse(request.body);
  const std::string fault = fault_in(body);
  return fault.empty() ? answer(body) : refuse(provider_ == "mistral" ? 422 : 400, fault);
}

}  // namespace assay
