// The messages that have gained keys, which a program written before them leaves out.
#include "harness/protocol/messages.h"

namespace assay {
namespace {

template <typename T>
void read_if_present(const Json& json, const char* key, T& value) {
  if (const auto found = json.find(key); found != json.end()) found->get_to(value);
}

}  // namespace

void to_json(Json& json, const HelloRequest& request) {
  json = {{"protocol", request.protocol}};
  if (request.device) json["device"] = *request.device;
}

void from_json(const Json& json, HelloRequest& request) {
  json.at("protocol").get_to(request.protocol);
  read_if_present(json, "device", request.device);
}

void from_json(const Json& json, HelloReply& reply) {
  json.at("protocol").get_to(reply.protocol);
  json.at("runner").get_to(reply.runner);
  json.at("methods").get_to(reply.methods);
  json.at("devices").get_to(reply.devices);
  json.at("inventory").get_to(reply.inventory);
  read_if_present(json, "operations", reply.operations);
}

void to_json(Json& json, const LoadRequest& request) {
  json = {{"model", request.model}, {"execution", request.execution}};
  if (!request.methods.empty()) json["methods"] = request.methods;
}

void from_json(const Json& json, LoadRequest& request) {
  json.at("model").get_to(request.model);
  json.at("execution").get_to(request.execution);
  read_if_present(json, "methods", request.methods);
}

void from_json(const Json& json, LoadReply& reply) {
  json.at("execution").get_to(reply.execution);
  json.at("architecture").get_to(reply.architecture);
  json.at("context_length").get_to(reply.context_length);
  json.at("vocabulary_size").get_to(reply.vocabulary_size);
  json.at("model_files").get_to(reply.model_files);
  json.at("inventory").get_to(reply.inventory);
  json.at("details").get_to(reply.details);
  json.at("warnings").get_to(reply.warnings);
  read_if_present(json, "media", reply.media);
}

void to_json(Json& json, const GenerateRequest& request) {
  json = {{"prompt", request.prompt},
          {"max_new_tokens", request.max_new_tokens},
          {"end_tokens", request.end_tokens}};
  if (request.grammar) json["grammar"] = *request.grammar;
}

void from_json(const Json& json, GenerateRequest& request) {
  json.at("prompt").get_to(request.prompt);
  json.at("max_new_tokens").get_to(request.max_new_tokens);
  json.at("end_tokens").get_to(request.end_tokens);
  read_if_present(json, "grammar", request.grammar);
}

void from_json(const Json& json, ScoreRequest& request) {
  json.at("method").get_to(request.method);
  json.at("prompt").get_to(request.prompt);
  json.at("candidates").get_to(request.candidates);
  read_if_present(json, "fields", request.fields);
}

void to_json(Json& json, const ScoreReply& reply) {
  json = {{"log_likelihoods", reply.log_likelihoods}, {"inference_ms", reply.inference_ms}};
  if (!reply.bounds.empty()) json["bounds"] = reply.bounds;
}

void from_json(const Json& json, ScoreReply& reply) {
  json.at("log_likelihoods").get_to(reply.log_likelihoods);
  json.at("inference_ms").get_to(reply.inference_ms);
  read_if_present(json, "bounds", reply.bounds);
}

}  // namespace assay
