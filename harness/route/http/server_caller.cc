#include "harness/route/http/server_caller.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "harness/base/errors.h"
#include "harness/route/http/server_identity.h"

namespace assay {

TokenIds probe_ids(std::size_t count) {
  TokenIds ids(count);
  std::iota(ids.begin(), ids.end(), 32);
  return ids;
}

BodyOptions ServerCaller::options_for(const std::string& request_id) const {
  return {.model = options_.model,
          .stream = client_->spec().stream,
          .cache_salt = options_.prefix_cache ? std::nullopt : std::optional(request_id),
          .quirks = &quirks_};
}

CallResult ServerCaller::post(ServerCall call, const std::string& request_id, Retries retries) {
  call.body.merge_patch(quirks_.patch);
  return client_->post(std::move(call), request_id, retries);
}

CallResult ServerCaller::call(const GenerateRequest& request, Retries retries) {
  const std::string id = client_->next_request_id();
  return post(dialect_->generate(request, options_for(id)), id, retries);
}

CallResult ServerCaller::call(const ChatRequest& request, Retries retries) {
  const std::string id = client_->next_request_id();
  return post(dialect_->chat(request, options_for(id)), id, retries);
}

CallResult ServerCaller::call_for_scores(const TokenIds& ids, const std::string& request_id,
                                         Retries retries) {
  return post(dialect_->score(ids, options_for(request_id)), request_id, retries);
}

CallResult ServerCaller::call(const Probe& probe) {
  if (dialect_->chat == nullptr) {
    GenerateRequest request{.prompt = {.ids = probe_ids(7)}, .max_new_tokens = probe.max_new_tokens};
    if (probe.schema) request.grammar = Grammar{.schema = *probe.schema};
    return require_alive(call(request));
  }
  // Every case has a system turn, which some templates refuse.
  ChatRequest request{.max_new_tokens = probe.max_new_tokens, .is_strict = probe.is_strict};
  request.turns = {{.role = "system", .content = "Be brief."}, {.role = "user", .content = probe.question}};
  request.schema = probe.schema;
  return require_alive(call(request));
}

CallResult ServerCaller::require_alive(CallResult result) {
  if (!result.failure) return result;
  if (result.is_limited) throw EnvironmentError("{}", *result.failure);
  if (const std::optional<std::string> outage = outage_after(result)) throw EnvironmentError("{}", *outage);
  return result;
}

// Behind a gateway, or with its engine dead, a server that is gone still answers.
std::optional<std::string> ServerCaller::outage_after(const CallResult& failed) {
  if (failed.timed_out || failed.is_limited || failed.status / 100 == 4) return std::nullopt;
  std::string cause;
  try {
    const std::optional<int> status = unavailability_of(*client_);
    if (!status) return std::nullopt;
    cause = fmt::format("its /health has status {}, after {}", *status, failed.failure.value_or(""));
  } catch (const HttpError& error) {
    if (error.kind() == HttpError::Kind::kTimedOut) return std::nullopt;
    cause = error.what();
  }
  LaunchedServer* const launched = options_.launched;
  return "the server is gone: " + (launched != nullptr ? launched->death() : std::nullopt).value_or(cause);
}

}  // namespace assay
