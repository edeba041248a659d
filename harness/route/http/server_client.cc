#include "harness/route/http/server_client.h"

#include <algorithm>
#include <ctime>
#include <random>
#include <utility>

#include "harness/base/interrupt.h"
#include "harness/base/limits.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/protocol/tokens.h"
#include "harness/route/http/event_stream.h"
#include "harness/route/http/retry.h"

namespace assay {
namespace {

constexpr std::size_t kRecordedCharacters = std::size_t{1} << 20U;
constexpr std::size_t kQuotedCharacters = 400;
constexpr Seconds kQuestionTimeout(30);

// Turns the bytes of a successful response into a ServerReply as they come. Throws BadReply.
class ReplyAssembler {
 public:
  ReplyAssembler(const ServerCall& call, const Stopwatch& clock, CallResult& result)
      : call_(&call), clock_(&clock), result_(&result) {}

  void take(std::string_view bytes) {
    if (result_->exchange.raw_reply.append(bytes).size() > kMaxReplyBytes) {
      throw BadReply(fmt::format("the server's reply is over {} long", size_text(kMaxReplyBytes)));
    }
    if (call_->stream) take_events(events_.feed(bytes));
  }

  // False if a stream broke off.
  bool finish() {
    take_events(events_.finish());
    if (is_stream_) return done_ || result_->reply.finish_reason;
    take_document(result_->exchange.raw_reply);  // also from a server that would not stream
    return true;
  }

 private:
  void take_events(const std::vector<StreamEvent>& events) {
    for (const StreamEvent& event : events) {
      is_stream_ = true;
      if (event.type == "error") throw BadReply("the server reported an error: " + event.data);
      done_ = done_ || trim(event.data) == "[DONE]";
      if (done_ || event.type == "ping" || trim(event.data).empty()) continue;
      take_document(event.data);
      std::optional<double>& ttft_ms = result_->exchange.ttft_ms;
      if (!ttft_ms && result_->reply.has_output()) ttft_ms = clock_->elapsed_ms();
    }
  }

  void take_document(const std::string& text) {
    if (trim(text).empty()) throw BadReply("the server's reply is empty");
    const std::optional<Json> document = try_parse_json(text);
    if (!document || !document->is_object())
      throw BadReply("the server's reply is not a JSON object: " + text);
    if (const auto error = error_in(*document)) throw BadReply("the server reported an error: " + *error);
    call_->read(*document, result_->reply);
  }

  const ServerCall* call_;
  const Stopwatch* clock_;
  CallResult* result_;
  EventStream events_;
  bool is_stream_ = false;
  bool done_ = false;
};

std::string describe_refusal(const HttpResponse& response) {
  const int status = response.status;
  const std::string_view advice = status == 401 || status == 403
                                      ? R"( (check the key that "api_key_env" names))"
                                  : status == 404 ? R"( (check the route's "url", "kind" and "model"))"
                                  : status < 400 ? R"( (redirects are not followed; check the route's "url"))"
                                                 : "";
  const std::string words = error_in(try_parse_json(response.body).value_or(Json())).value_or(response.body);
  return fmt::format("the server answered with status {}{}{}{}", status, advice, words.empty() ? "" : ": ",
                     words);
}

std::string body_text(const ServerCall& call) {
  std::string text = dump_compact(call.body);
  if (call.prompt.empty()) return text;
  return text.insert(1, fmt::format(R"("prompt":{}{})", dump_ids(call.prompt), call.body.empty() ? "" : ","));
}

void set_body(HttpRequest& request, std::string json) {
  request.method = "POST";
  request.headers.emplace("Content-Type", "application/json");
  request.body = std::move(json);
}

std::string random_stem() {
  std::random_device device;
  return fmt::format("assay-{:08x}{:08x}", device(), device());
}

}  // namespace

struct ServerClient::Attempt {
  CallResult result;
  bool worth_retrying = false;
  std::string retry_after;
};

ServerClient::ServerClient(ServerSpec spec, RouteSecrets secrets, Seconds timeout)
    : spec_(std::move(spec)), timeout_(timeout), secrets_(std::move(secrets)), id_stem_(random_stem()) {}

std::string ServerClient::next_request_id() { return fmt::format("{}-{}", id_stem_, ++ids_made_); }

std::string ServerClient::quote(std::string text) const {
  text = abbreviate(trim(secrets_.mask(std::move(text))), kQuotedCharacters);
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
  return text;
}

HttpRequest ServerClient::request_for(std::string_view path, const std::string& request_id) const {
  HttpRequest request{
      .url = spec_.url + std::string(path), .headers = spec_.headers, .total_timeout = timeout_};
  request.headers["X-Request-Id"] = request_id;
  if (secrets_.api_key()) request.headers["Authorization"] = "Bearer " + *secrets_.api_key();
  return request;
}

// After an exception the client is dropped, and its connection with it.
HttpResponse ServerClient::send(const HttpRequest& request, const HttpClient::BodySink& sink) {
  std::unique_ptr<HttpClient> client;
  if (const std::scoped_lock lock(idle_mutex_); !idle_.empty()) {
    client = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!client) client = std::make_unique<HttpClient>();
  HttpResponse response = client->send(request, sink);
  const std::scoped_lock lock(idle_mutex_);
  idle_.push_back(std::move(client));
  return response;
}

HttpResponse ServerClient::ask(std::string_view path, const Json& body) {
  HttpRequest request = request_for(path, next_request_id());
  request.total_timeout = std::min(timeout_, kQuestionTimeout);
  if (!body.is_null()) set_body(request, dump_compact(body));
  return send(request, {});
}

ServerClient::Attempt ServerClient::attempt(const HttpRequest& request, const ServerCall& call) {
  Attempt outcome;
  CallResult& result = outcome.result;
  result.was_sent = true;
  const Stopwatch clock;
  ReplyAssembler assembler(call, clock, result);
  try {
    HttpResponse response =
        send(request, [&](const HttpResponse& /*head*/, std::string_view bytes) { assembler.take(bytes); });
    result.elapsed_ms = clock.elapsed_ms();
    result.status = response.status;
    if (!response.ok()) {
      result.failure = describe_refusal(response);
      result.exchange.raw_reply = std::move(response.body);
      outcome.worth_retrying = is_worth_retrying(response.status);
      outcome.retry_after = response.header("retry-after");
    } else if (!assembler.finish()) {
      throw HttpError(HttpError::Kind::kBroken, "the stream ended before the answer did");
    }
  } catch (const BadReply& error) {
    result.failure = error.what();
  } catch (const HttpError& error) {
    result.timed_out = error.kind() == HttpError::Kind::kTimedOut;
    result.was_sent = error.kind() != HttpError::Kind::kUnreachable;
    result.status = 0;
    result.failure = result.timed_out ? fmt::format("timed out: no whole reply in {:g} s", timeout_.count())
                                      : fmt::format("the connection failed: {}", error.what());
    outcome.worth_retrying = !result.timed_out;
  }
  return outcome;
}

CallResult ServerClient::post(ServerCall call, const std::string& request_id) {
  call.body.merge_patch(spec_.extra_body);
  HttpRequest request = request_for(call.path, request_id);
  set_body(request, body_text(call));
  const bool is_salted = json_member(call.body, "cache_salt") == request_id;

  const Stopwatch clock;
  Attempt last = attempt(request, call);
  int retries = 0;
  double retry_ms = 0;
  for (; last.worth_retrying && retries < kMaxRetries; ++retries) {
    sleep_unless_interrupted(wait_before_retry(last.retry_after, retries, std::time(nullptr)));
    if (is_salted) {
      // Or this attempt would be timed on what the last one left in the cache.
      call.body["cache_salt"] = fmt::format("{}-retry-{}", request_id, retries + 1);
      request.body = body_text(call);
    }
    const bool was_sent = last.result.was_sent;
    retry_ms = clock.elapsed_ms();
    last = attempt(request, call);
    last.result.was_sent = last.result.was_sent || was_sent;
  }
  CallResult& result = last.result;
  if (result.failure) result.failure = quote(*result.failure);
  ServerExchange& exchange = result.exchange;
  exchange.request_id = request_id;
  exchange.retries = retries;
  exchange.retry_ms = retry_ms;
  exchange.completion_tokens = result.reply.completion_tokens;
  exchange.prompt_tokens = result.reply.prompt_tokens;
  exchange.cached_tokens = result.reply.cached_tokens;
  exchange.raw_reply = abbreviate(secrets_.mask(std::move(exchange.raw_reply)), kRecordedCharacters);
  if (secrets_.mask_answer(result.reply.reasoning) != result.reply.reasoning) {
    exchange.raw_reply = "(left out: the reasoning holds a secret)";
  }
  if (std::string masked = secrets_.mask_answer(result.reply.text); masked != result.reply.text) {
    // The ids spell the secret too, and a stream holds it in pieces.
    result.reply.text = std::move(masked);
    result.reply.tokens.clear();
    exchange.raw_reply = "(left out: the answer holds a secret)";
  }
  return std::move(result);
}

}  // namespace assay
