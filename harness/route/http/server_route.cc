#include "harness/route/http/server_route.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/route/http/prompt_length.h"
#include "harness/route/http/retry.h"
#include "harness/route/http/schema_probe.h"
#include "harness/route/http/server_keys.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

constexpr double kLeastLaunchSeconds = 60;

bool is_unavailable(int status) { return status >= 502 && status <= 504; }

// Ids that every vocabulary has.
TokenIds probe_ids(std::size_t count) {
  TokenIds ids(count);
  std::iota(ids.begin(), ids.end(), 32);
  return ids;
}

// Those that the run can do without; lacking any other is an InputError.
std::vector<std::string> lacking_methods(const Dialect& dialect, const RouteNeeds& needs) {
  std::vector<std::string> possible = method_names();
  std::erase_if(possible, [&](const std::string& method) {
    return spec_of(method).needs_runner ||
           (is_scoring(method) && needs_model(method) && dialect.score == nullptr);
  });
  std::vector<std::string> lacking;
  for (const std::string& method : needs.methods) {
    if (std::ranges::count(possible, method) > 0) continue;
    if (!needs.can_do_without(method)) {
      throw InputError("a {} route cannot do the method \"{}\"; choose {} with --methods", dialect.kind,
                       method, in_words(possible, "or"));
    }
    lacking.push_back(method);
  }
  return lacking;
}

void leave_out(const std::string& method, std::string_view reason, RouteFacts& facts) {
  facts.methods_left_out.push_back(method);
  facts.warnings.push_back(
      fmt::format("the method \"{}\" is left out, since this server cannot do it: {}", method, reason));
}

std::optional<std::string> unheeded_settings(const Execution& asked) {
  const std::vector<std::string_view> keys = unheeded_by_a_server(asked);
  if (keys.empty()) return std::nullopt;
  return fmt::format("these settings have no effect, since a server chooses them itself: {}",
                     fmt::join(keys, ", "));
}

// llama-server refuses with 500, so that status is an answer.
void require_answered(const CallResult& probe, std::string_view purpose) {
  if (probe.status == 0 || (is_worth_retrying(probe.status) && probe.status != 500)) {
    throw EnvironmentError("while probing the server for {}: {}", purpose, probe.failure.value_or(""));
  }
}

void add_exchange(ServerExchange& total, ServerExchange part) {
  const auto add = [](std::optional<std::int64_t>& sum, std::optional<std::int64_t> count) {
    // A row with a larger count could not be read back.
    if (count) sum = std::min<std::int64_t>(sum.value_or(0) + *count, std::numeric_limits<int>::max());
  };
  total.retries += part.retries;
  total.retry_ms += part.retry_ms;
  add(total.completion_tokens, part.completion_tokens);
  add(total.prompt_tokens, part.prompt_tokens);
  add(total.cached_tokens, part.cached_tokens);
  total.raw_reply = std::move(part.raw_reply);
}

}  // namespace

RouteFacts ServerRoute::start(const RouteNeeds& needs) {
  stop();
  const std::vector<std::string> lacking = lacking_methods(*dialect_, needs);
  client_.emplace(with_model_name(spec_.server.value(), needs.model_name),
                  RouteSecrets(spec_, needs.public_text), Seconds(spec_.timeout_s));
  const ServerSpec& server = client_->spec();
  served_model_ = server.model.value_or(needs.model_name);
  prefix_cache_ = needs.execution.prefix_cache;
  const ServedWeights weights = describe_weights(server.weights);
  if (server.launch) {
    launched_.emplace(*server.launch, server.url, client_->secrets());
    wait_for_launch();
  }
  const ServerIdentity identity = identify();
  const LoadedWeights loaded = server.weights ? ask_what_is_loaded(identity) : LoadedWeights();
  for (const std::string& method : needs.methods) {
    if (is_scoring(method) && std::ranges::count(lacking, method) == 0) require_scoring(method);
  }

  RouteFacts facts{.timed_by = "client",
                   .execution = execution_on_a_server(needs.execution),
                   .architecture = std::string(kUnknownSetting),
                   .context_length = identity.context_length,
                   .model_files = weights.files,
                   .weights = weights.status(loaded),
                   .details = identity.details};
  facts.details["served_model"] = served_model_;
  for (const std::string& method : lacking) leave_out(method, "it needs a runner", facts);
  for (const std::string& method : needs.methods) {
    if (is_under_grammar(method)) require_grammar(method, needs, facts);
  }
  for (const auto& warning :
       {weights.contradiction(loaded), cache_warning(identity), unheeded_settings(needs.execution)}) {
    if (warning) facts.warnings.push_back(*warning);
  }
  return facts;
}

std::optional<std::string> ServerRoute::stop() {
  client_.reset();  // a server may wait for open connections before it ends
  std::optional<std::string> outcome = launched_ ? launched_->stop() : std::nullopt;
  launched_.reset();
  return outcome;
}

void ServerRoute::wait_for_launch() {
  const double patience_s = std::max(spec_.timeout_s, kLeastLaunchSeconds);
  for (const Stopwatch waited;; sleep_unless_interrupted(Seconds(0.05))) {
    if (const auto death = launched_->death()) throw EnvironmentError("before it was ready, {}", *death);
    try {
      if (!is_unavailable(client_->ask("/health").status)) return;
    } catch (const HttpError& error) {
      if (error.kind() == HttpError::Kind::kMisconfigured) throw;
    }
    if (waited.elapsed_ms() > 1000 * patience_s) {
      throw EnvironmentError(
          R"(the launched server was not ready at {} in {:g} s; check "url", or raise "timeout_s"; {})",
          url_origin(client_->spec().url), patience_s, launched_->last_words());
    }
  }
}

ServerIdentity ServerRoute::identify() {
  try {
    if (const int status = client_->ask("/health").status; is_unavailable(status)) {
      throw EnvironmentError("the server at {} is not ready (status {}); try again once it has loaded",
                             url_origin(client_->spec().url), status);
    }
    return identify_server(*client_, served_model_);
  } catch (const HttpError& error) {
    throw EnvironmentError(R"(cannot reach the server: {}; start it, or check the route's "url")",
                           error.what());
  }
}

// A path proves nothing on a server that ran before: it may be another machine's, or its file replaced since.
LoadedWeights ServerRoute::ask_what_is_loaded(const ServerIdentity& identity) {
  LoadedWeights loaded{.sha256 = ask_weights_sha256(*client_, identity, served_model_)};
  if (launched_ && identity.model_path) loaded.path = launched_->folder() / *identity.model_path;
  return loaded;
}

void ServerRoute::require_scoring(const std::string& method) {
  const TokenIds ids = probe_ids(7);
  const std::string id = client_->next_request_id();
  const CallResult result = probe(dialect_->score(ids, options_for(id)), id);
  require_answered(result, "scoring");
  try {
    if (result.failure) throw BadReply(*result.failure);
    sum_log_probabilities(result.reply, ids.size(), ids.size() - 1);
  } catch (const BadReply& error) {
    throw InputError(
        "this server cannot do the method \"{}\", which needs log-probabilities of prompt tokens "
        "({}); choose baseline with --methods",
        method, error.what());
  }
}

void ServerRoute::require_grammar(const std::string& method, const RouteNeeds& needs, RouteFacts& facts) {
  const std::optional<std::string> fault = grammar_fault();
  if (!fault) return;
  if (!needs.can_do_without(method)) {
    throw InputError("this server cannot do the method \"{}\": {}; choose baseline with --methods", method,
                     *fault);
  }
  leave_out(method, *fault, facts);
}

std::optional<std::string> ServerRoute::grammar_fault() {
  constexpr int kAnswerTokens = 64;
  constexpr int kTokensWithReasoning = 256;
  const std::string id = client_->next_request_id();
  const GenerateRequest by_ids{.prompt = {.ids = probe_ids(7)},
                               .max_new_tokens = kAnswerTokens,
                               .grammar = Grammar{.schema = probe_schema()}};
  const ChatRequest by_turns{.turns = {Turn{.role = "user", .content = "Say hello."}},
                             .max_new_tokens = kTokensWithReasoning,
                             .schema = probe_schema()};
  const CallResult result = probe(
      takes_ids() ? dialect_->generate(by_ids, options_for(id)) : dialect_->chat(by_turns, options_for(id)),
      id);
  require_answered(result, "schemas");
  if (result.failure) return fmt::format("a request with a schema failed ({})", *result.failure);
  if (follows_probe_schema(result.reply)) return std::nullopt;
  if (!result.reply.reasoning.empty() && result.reply.text.empty()) {
    return "it spent a probe's tokens on reasoning, which \"extra_body\" may turn off";
  }
  return fmt::format("it ignores schemas, and answered \"{}\" to one that allows a single value",
                     client_->quote(result.reply.text));
}

std::optional<std::string> ServerRoute::cache_warning(const ServerIdentity& identity) {
  if (prefix_cache_) {
    return "a server's prefix cache covers a case's context too, so a repeated request may be a whole cache "
           "hit";
  }
  const Json& extra = client_->spec().extra_body;
  const CacheSwitch cache_switch = dialect_->cache_switch;
  const bool is_off =
      !extra.contains("cache_prompt") && !extra.contains("cache_salt") &&
      (cache_switch == CacheSwitch::kCertain ||
       (cache_switch == CacheSwitch::kOnSomeServers && identity.can_bypass_cache && repeat_misses_cache()));
  if (is_off) return std::nullopt;
  return "the server's prefix cache could not be turned off for certain, so latencies may include cache hits";
}

bool ServerRoute::repeat_misses_cache() {
  constexpr std::size_t kSeveralCacheBlocks = 65;
  const GenerateRequest request{.prompt = {.ids = probe_ids(kSeveralCacheBlocks)}, .max_new_tokens = 1};
  for (int repeat = 0; repeat < 2; ++repeat) {
    const std::string id = client_->next_request_id();
    const CallResult result = probe(dialect_->generate(request, options_for(id)), id);
    if (result.failure || result.reply.cached_tokens > 0) return false;
  }
  return true;
}

BodyOptions ServerRoute::options_for(const std::string& request_id) const {
  return {.model = served_model_,
          .stream = client_->spec().stream,
          .cache_salt = prefix_cache_ ? std::nullopt : std::optional(request_id)};
}

// Behind a gateway, or with its engine dead, a server that is gone still answers.
std::optional<std::string> ServerRoute::outage_after(const CallResult& failed) {
  if (failed.timed_out || failed.status / 100 == 4) return std::nullopt;
  std::string cause;
  try {
    const int status = client_->ask("/health").status;
    if (!is_unavailable(status)) return std::nullopt;
    cause = fmt::format("its /health has status {}, after {}", status, failed.failure.value_or(""));
  } catch (const HttpError& error) {
    if (error.kind() == HttpError::Kind::kTimedOut) return std::nullopt;
    cause = error.what();
  }
  return "the server is gone: " + (launched_ ? launched_->death() : std::nullopt).value_or(cause);
}

CallResult ServerRoute::probe(ServerCall call, const std::string& request_id) {
  CallResult result = client_->post(std::move(call), request_id);
  if (const auto outage = result.failure ? outage_after(result) : std::nullopt) {
    throw EnvironmentError("{}", *outage);
  }
  return result;
}

Outcome ServerRoute::fail(CallResult result) {
  const std::optional<std::string> outage = outage_after(result);
  if (outage && !result.was_sent) throw EnvironmentError("{}", *outage);  // no fault of this request
  return {.failure = outage ? Failure{Failure::Kind::kDied, *outage} : Failure{.message = *result.failure},
          .server = std::move(result.exchange)};
}

Outcome ServerRoute::conclude(CallResult result, int max_new_tokens) {
  if (result.failure) return fail(std::move(result));
  ServerReply& reply = result.reply;
  if (!reply.completion_tokens && !reply.tokens.empty()) {
    result.exchange.completion_tokens = static_cast<std::int64_t>(reply.tokens.size());
  }
  std::string reason;
  try {
    if (reply.finish_reason || reply.has_output()) reason = ending_of(reply, max_new_tokens);
    if (!reply.has_output()) throw BadReply("the server's reply holds no tokens");
  } catch (const BadReply& error) {
    result.failure = client_->quote(error.what());
    return fail(std::move(result));
  }
  return {.inference_ms = result.elapsed_ms,
          .tokens = std::move(reply.tokens),
          .finish_reason = std::move(reason),
          .text = std::move(reply.text),
          .server = std::move(result.exchange)};
}

Outcome ServerRoute::generate(const GenerateRequest& request) {
  const std::string id = client_.value().next_request_id();
  CallResult result = client_->post(dialect_->generate(request, options_for(id)), id);
  if (!result.failure) result.failure = changed_prompt(request.prompt.ids.size(), result.reply.prompt_tokens);
  return conclude(std::move(result), request.max_new_tokens);
}

Outcome ServerRoute::chat(const ChatRequest& request) {
  const std::string id = client_.value().next_request_id();
  CallResult result = client_->post(dialect_->chat(request, options_for(id)), id);
  if (!result.failure) result.failure = cut_chat(request, result.reply.prompt_tokens);
  return conclude(std::move(result), request.max_new_tokens);
}

Outcome ServerRoute::score(const ScoreRequest& request) {
  ServerExchange total{.request_id = client_.value().next_request_id()};
  Outcome outcome;
  for (const Candidate& candidate : request.candidates) {
    TokenIds ids = request.prompt.ids;
    ids.insert(ids.end(), candidate.context.begin(), candidate.context.end());
    ids.insert(ids.end(), candidate.value.begin(), candidate.value.end());
    const std::string id = fmt::format("{}-{}", total.request_id, outcome.log_likelihoods.size() + 1);
    CallResult result = client_->post(dialect_->score(ids, options_for(id)), id);
    add_exchange(total, std::exchange(result.exchange, {}));
    if (!result.failure) result.failure = changed_prompt(ids.size(), result.reply.prompt_tokens);
    try {
      if (!result.failure) {
        outcome.log_likelihoods.push_back(
            sum_log_probabilities(result.reply, ids.size(), candidate.value.size()));
      }
    } catch (const BadReply& error) {
      result.failure = client_->quote(error.what());
    }
    if (result.failure) {
      result.exchange = std::move(total);
      return fail(std::move(result));
    }
    outcome.inference_ms += result.elapsed_ms;
  }
  outcome.server = std::move(total);
  return outcome;
}

}  // namespace assay
