#include "harness/route/http/server_route.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"
#include "harness/record/run_record.h"
#include "harness/route/http/first_probe.h"
#include "harness/route/http/method_probes.h"
#include "harness/route/http/schema_probe.h"
#include "harness/route/http/served_model.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

constexpr double kLeastLaunchSeconds = 60;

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

// An engine takes any schema under "strict", so its answers stay comparable with a runner's.
std::vector<ServerSchema> schemas_for(const ServerIdentity& identity, std::vector<ServerSchema> schemas) {
  if (!identity.is_engine()) return schemas;
  for (ServerSchema& schema : schemas) schema.strict.schema.emplace(schema.mask);
  return schemas;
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
  total.model = std::move(part.model);
  total.raw_reply = std::move(part.raw_reply);
}

}  // namespace

RouteFacts ServerRoute::start(const RouteNeeds& needs) {
  stop();
  const std::vector<std::string> lacking = lacking_methods(*dialect_, needs);
  client_.emplace(with_model(spec_.server.value(), needs.model), RouteSecrets(spec_, needs.public_text),
                  Seconds(spec_.timeout_s));
  const ServerSpec& server = client_->spec();
  const ServedWeights weights = describe_weights(server.weights);
  if (server.launch) {
    launched_.emplace(*server.launch, server.url, client_->secrets());
    wait_for_launch();
  }
  const ServerIdentity identity = identify();
  const LoadedWeights loaded = server.weights ? ask_what_is_loaded(identity) : LoadedWeights();
  RouteFacts facts{.timed_by = "client",
                   .execution = execution_on_a_server(needs.execution),
                   .architecture = std::string(kUnknownSetting),
                   .context_length = identity.context_length,
                   .model_files = weights.files,
                   .weights = weights.status(loaded),
                   .details = identity.details};
  for (const std::string& method : lacking) leave_out(method, "it needs a runner", facts);
  probe(needs, identity, facts);
  for (const auto& warning :
       {weights.contradiction(loaded), cache_warning(*caller_, identity, needs.execution.prefix_cache),
        unheeded_settings(needs.execution)}) {
    if (warning) facts.warnings.push_back(*warning);
  }
  return facts;
}

void ServerRoute::probe(const RouteNeeds& needs, const ServerIdentity& identity, RouteFacts& facts) {
  const std::string asked = name_to_ask_for(identity, *client_);
  const bool sends_default_ids = takes_ids() && needs.model && needs.model->is_default;
  if (sends_default_ids && !names_its_model(spec_)) require_listed(*client_, identity, *needs.model);
  ServerCaller& caller = caller_.emplace(
      *client_, *dialect_,
      ServerCaller::Options{asked, needs.execution.prefix_cache, launched_ ? &*launched_ : nullptr});
  const FirstProbe first = settle_quirks(caller, identity, needs.max_new_tokens);
  std::ranges::copy(first.warnings, std::back_inserter(facts.warnings));
  if (sends_default_ids) require_same_tokenizer(*client_, identity, *needs.model);

  const std::string replied = name_of_served(client_->quote(first.reply.model));
  facts.details[std::string(kServedModelDetail)] = client_->quote(asked);
  if (!replied.empty()) facts.details[std::string(kReplyModelDetail)] = replied;
  facts.served_model =
      name_of_served(client_->quote(identity.served_model || replied.empty() ? asked : replied));
  if (const auto warning = other_model_warning(facts.served_model, replied); warning && !takes_ids())
    facts.warnings.push_back(*warning);

  for (const std::string& method : needs.methods) {
    if (std::ranges::count(facts.methods_left_out, method) > 0) continue;
    if (is_scoring(method)) require_scoring(caller, method);
    if (!is_under_grammar(method)) continue;
    SchemaSupport support = probe_schemas(caller, schemas_for(identity, needs.schemas));
    if (support.fault && !needs.can_do_without(method)) {
      throw InputError("this server cannot do the method \"{}\": {}; choose baseline with --methods", method,
                       *support.fault);
    }
    if (support.fault) leave_out(method, *support.fault, facts);
    std::ranges::copy(support.warnings, std::back_inserter(facts.warnings));
    strict_forms_ = std::move(support.strict_forms);
  }
  if (!takes_ids()) watch_for_cuts(needs, identity, first.reply);
  if (std::string quirks = describe_quirks(caller.quirks()); !quirks.empty())
    facts.details["adaptations"] = std::move(quirks);
}

void ServerRoute::watch_for_cuts(const RouteNeeds& needs, const ServerIdentity& identity,
                                 const ServerReply& to_probe) {
  // What a gateway reports says nothing of the engine behind it.
  const bool refuses = identity.kind->refuses_long_prompts && identity.context_length;
  const auto count = [this](const ChatRequest& request, Retries retries) {
    const CallResult result = caller_->call(request, retries == Retries::kNone ? retries : retries_);
    if (result.is_limited && retries == Retries::kUsual && retries_ == Retries::kUsual)
      throw EnvironmentError("{}", result.failure.value_or(""));
    return PromptCount{result.reply.prompt_tokens, result.is_refused() && result.status != 413};
  };
  cut_watch_.emplace(
      count, CutWatch::Known{refuses ? identity.context_length : ask_loaded_context(*client_, identity),
                             refuses, to_probe.prompt_tokens.value_or(0)});
  cut_watch_->find_room_for(needs.longest_turns);
}

std::optional<std::string> ServerRoute::stop() {
  cut_watch_.reset();
  caller_.reset();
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
      if (!unavailability_of(*client_)) return;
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
    if (const std::optional<int> status = unavailability_of(*client_)) {
      throw EnvironmentError("the server at {} is not ready (status {}); try again once it has loaded",
                             url_origin(client_->spec().url), *status);
    }
    return identify_server(*client_, client_->spec().model);
  } catch (const HttpError& error) {
    throw EnvironmentError(R"(cannot reach the server: {}; start it, or check the route's "url")",
                           error.what());
  }
}

// A path proves nothing on a server that ran before: it may be another machine's, or its file replaced since.
LoadedWeights ServerRoute::ask_what_is_loaded(const ServerIdentity& identity) {
  LoadedWeights loaded{.sha256 = ask_weights_sha256(*client_, identity)};
  if (launched_ && identity.model_path) loaded.path = launched_->folder() / *identity.model_path;
  return loaded;
}

// What is no fault of this request is thrown, so that it does not become a wrong answer.
Outcome ServerRoute::fail(CallResult result) {
  const std::string failure = result.failure.value_or("");
  if (retries_ == Retries::kNone)
    return {.failure = Failure{.message = failure}, .server = std::move(result.exchange)};
  if (result.is_limited) throw EnvironmentError("{}", failure);
  // A key expires, credit runs out, a model is withdrawn.
  if (result.status >= 400 && result.status <= 404 &&
      caller_->call(plain_probe(*dialect_, 16)).status == result.status) {
    throw EnvironmentError("the server now refuses every request: {}", failure);
  }
  const std::optional<std::string> outage = caller_->outage_after(result);
  if (outage && !result.was_sent) throw EnvironmentError("{}", *outage);
  return {.failure = outage ? Failure{Failure::Kind::kDied, *outage} : Failure{.message = failure},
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
    if (!reply.has_output() && (takes_ids() || (!reply.has_reasoned() && reason != kRefusal)))
      throw BadReply("the server's reply holds no tokens");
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
  CallResult result = caller_.value().call(request, retries_);
  if (!result.failure) result.failure = changed_prompt(request.prompt.ids.size(), result.reply.prompt_tokens);
  return conclude(std::move(result), request.max_new_tokens);
}

Outcome ServerRoute::chat(const ChatRequest& asked) {
  ChatRequest request = asked;
  if (request.schema) {
    const auto strict = strict_forms_.find(dump_compact(*request.schema));
    request.is_strict = strict != strict_forms_.end();
    if (request.is_strict) request.schema.emplace(strict->second);
  }
  CallResult result = caller_.value().call(request, retries_);
  take_reasoning_out(result.reply);
  result.exchange.has_reasoned = result.reply.has_reasoned();
  if (!result.failure) result.failure = cut_watch_.value().check(request, result.reply.prompt_tokens);
  return conclude(std::move(result), request.max_new_tokens);
}

Outcome ServerRoute::score(const ScoreRequest& request) {
  ServerExchange total{.request_id = client_.value().next_request_id()};
  Outcome outcome;
  for (const Candidate& candidate : request.candidates) {
    TokenIds ids = request.prompt.ids;
    ids.insert(ids.end(), candidate.context.begin(), candidate.context.end());
    ids.insert(ids.end(), candidate.value.begin(), candidate.value.end());
    CallResult result = caller_->call_for_scores(
        ids, fmt::format("{}-{}", total.request_id, outcome.log_likelihoods.size() + 1), retries_);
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
