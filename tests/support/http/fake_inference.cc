#include "tests/support/http/fake_inference.h"

#include <algorithm>
#include <array>
#include <utility>

namespace assay {
namespace {

Json with_choice(const Json& choice) { return {{"choices", Json::array({choice})}}; }

Json scores_for(const Json& prompt) {
  Json values = Json::array();
  for (const Json& id : prompt) values.push_back(FakeInference::log_probability(id.get<int>()));
  values[0] = nullptr;
  Json document = with_choice({{"finish_reason", "length"}, {"logprobs", {{"token_logprobs", values}}}});
  document["usage"] = {{"prompt_tokens", prompt.size()}, {"completion_tokens", 0}};
  return document;
}

FakeInference::Pages with_usual_pages(FakeInference::Pages pages) {
  pages.insert({{"/health", "{}"}, {"/version", R"({"version": "0.11.0"})"}});
  return pages;
}

}  // namespace

std::string event(std::string_view data) { return "data: " + std::string(data) + "\n\n"; }

bool is_probe(const ServedRequest& request) {
  return std::ranges::any_of(std::array{R"("prompt":[32,33,)", "Be brief.", " a h o v c j "},
                             [&](const char* mark) { return request.body.find(mark) != std::string::npos; });
}

FakeInference::FakeInference(int port, Tamper first_tamper, Pages more_pages)
    : pages(with_usual_pages(std::move(more_pages))),
      tamper(std::move(first_tamper)),
      server([this](const ServedRequest& request) { return serve(request); }, port) {}

std::vector<ServedRequest> FakeInference::take_posts() {
  std::vector<ServedRequest> requests = server.take_requests();
  std::erase_if(requests, [](const ServedRequest& request) { return request.method != "POST"; });
  return requests;
}

std::string FakeInference::text_for(const Json& body, const char* schema_pointer) const {
  const Json::json_pointer place(schema_pointer);
  if (!heeds_schemas || !body.contains(place / "properties")) return text;
  Json answer = Json::object();
  for (const auto& field : body.at(place).at("properties").items()) {
    if (field.value().value("enum", Json::array()).size() != 1) return text;
    answer[field.key()] = field.value().at("enum").front();
  }
  return dump_indented(answer);
}

std::vector<Json> FakeInference::llama_cpp_documents(const Json& body) const {
  const Json output = {{"content", text_for(body, "/json_schema")}, {"tokens", tokens}, {"stop", false}};
  Json end = output;
  end.update({{"stop", true},
              {"stop_type", "eos"},
              {"tokens_evaluated", body.at("prompt").size()},
              {"tokens_predicted", tokens.size()},
              {"timings", {{"cache_n", 0}}}});
  if (!body.value("stream", false)) return std::vector(1, end);
  end.update({{"content", ""}, {"tokens", Json::array()}});
  return {output, end};
}

std::vector<Json> FakeInference::openai_documents(const Json& body) const {
  if (body.value("echo", false)) return std::vector(1, scores_for(body.at("prompt")));
  const bool stream = body.value("stream", false);
  const std::string answer = text_for(body, "/response_format/json_schema/schema");
  Json choice = {{"finish_reason", "stop"}};
  Json usage = {{"completion_tokens", tokens.size()}};
  if (body.contains("messages")) {
    choice[stream ? "delta" : "message"] = {{"role", "assistant"}, {"content", answer}};
    usage["prompt_tokens"] = dump_compact(body.at("messages")).size();  // a token for each byte
  } else {
    choice.update({{"text", answer}, {"token_ids", tokens}});
    usage["prompt_tokens"] = body.at("prompt").size();
  }
  Json document = with_choice(choice);
  if (stream) return {document, Json{{"choices", Json::array()}, {"usage", usage}}};
  document["usage"] = usage;
  return std::vector(1, document);
}

ServedReply FakeInference::serve(const ServedRequest& request) const {
  const std::string path = request.target.substr(0, request.target.find('?'));
  if (const auto page = pages.find(path); page != pages.end()) return {.body = page->second};
  if (request.method == "GET") return {.status = 404};
  const bool is_native = path == "/completion";
  const Json body = Json::parse(request.body);
  if (!is_native && path != (body.contains("messages") ? "/v1/chat/completions" : "/v1/completions")) {
    return {.status = 404};
  }
  const bool stream = body.value("stream", false);
  ServedReply reply{.headers = {{"Content-Type", stream ? "text/event-stream" : "application/json"}}};
  for (const Json& document : is_native ? llama_cpp_documents(body) : openai_documents(body)) {
    reply.body += stream ? event(dump_compact(document)) : dump_compact(document);
  }
  if (stream && !is_native) reply.body += event("[DONE]");
  if (tamper) tamper(request, reply);
  return reply;
}

}  // namespace assay
