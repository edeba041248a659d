#include "harness/route/http/server_client.h"

#include <algorithm>
#include <ctime>
#include <random>
#include <utility>

#include "harness/base/limits.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/http/asked_wait.h"
#include "harness/protocol/tokens.h"
#include "harness/route/http/event_stream.h"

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
      if (event.type == "error")
        refuse(error_in(try_parse_json(event.data).value_or(Json())).value_or(ReportedError{event.data}));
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
    if (const auto error = document ? error_in(*document) : std::nullopt) refuse(*error);
    if (!document || !document->is_object())
      throw BadReply("the server's reply is not a JSON object: " + text);
    call_->read(*document, result_->reply);
  }

  [[noreturn]] void refuse(const ReportedError& error) {
    result_->is_limited = plain_text(error.code) == "429" || error.code == "rate_limit_exceeded";
    if (error.code.is_number_integer() && error.code >= 400 && error.code <= 404)
      result_->status = error.code;
    throw BadReply("the server reported an error: " + error.words);
  }

  const ServerCall* call_;
  const Stopwatch* clock_;
  CallResult* result_;
  EventStream events_;
  bool is_stream_ = false;
  bool done_ = false;
};

std::string_view advice_on(int status, const std::string& url) {
  if (status == 401 || status == 403) return R"( (check the key that "api_key_env" names))";
  if (status < 400) return R"( (redirects are not followed; check the route's "url"))";
  if (status != 404) return "";
  const bool may_lack_v1 = !url.ends_with("/v1") && std::ranges::count(url, '/') > 2;
  return may_lack_v1
             ? R"( (check the route's "url", "kind" and "model": only a bare host gets /v1, so a path must spell it))"
             : R"( (check the route's "url", "kind" and "model"))";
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
  Setback setback = Setback::kNone;
  std::optional<Seconds> asked_wait;

  void take_refusal(HttpResponse response, const std::string& url) {
    const ReportedError error =
        error_in(try_parse_json(response.body).value_or(Json())).value_or(ReportedError{response.body});
    setback = setback_of(response.status);
    result.is_limited = setback == Setback::kLimit;
    if (error.code == "insufficient_quota") setback = Setback::kNone;
    if (setback != Setback::kNone) asked_wait = assay::asked_wait(response, std::time(nullptr));
    result.exchange.raw_reply = std::move(response.body);
    // OpenAI's word for reasoning that has used up the limit.
    if (response.status == 400 && error.words.starts_with("Could not finish the message")) {
      result.status = 200;
      result.reply.finish_reason = "length";
      return;
    }
    result.failure =
        fmt::format("the server answered with status {}{}{}{}", response.status,
                    advice_on(response.status, url), error.words.empty() ? "" : ": ", error.words);
  }
};

ServerClient::ServerClient(ServerSpec spec, RouteSecrets secrets, Seconds timeout)
    : spec_(std::move(spec)), timeout_(timeout), secrets_(std::move(secrets)), id_stem_(random_stem()) {}

std::string ServerClient::next_request_id() { return fmt::format("{}-{}", id_stem_, ++ids_made_); }

std::string ServerClient::quote(std::string text) const {
  text = abbreviate(trim(secrets_.mask(std::move(text))), kQuotedCharacters);
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' '; }, ' ');
  return text;
}

HttpRequest ServerClient::request_for(std::string address, const std::string& request_id) const {
  HttpRequest request{
      .url = std::move(address) + spec_.query, .headers = spec_.headers, .total_timeout = timeout_};
  request.headers["X-Request-Id"] = request_id;
  if (const std::optional<std::string>& key = secrets_.api_key()) {
    const std::string header = spec_.api_key_header.value_or("Authorization");
    request.headers[header] = to_lower(header) == "authorization" ? "Bearer " + *key : *key;
  }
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

HttpResponse ServerClient::ask(std::string_view page, const Json& body) {
  const std::string& url = spec_.url;
  return ask_at(url.substr(0, url.size() - (url.ends_with("/v1") ? 3 : 0)).append(page), body);
}

HttpResponse ServerClient::ask_api(std::string_view path) {
  return ask_at(spec_.url + std::string(path), {});
}

HttpResponse ServerClient::ask_at(std::string address, const Json& body) {
  HttpRequest request = request_for(std::move(address), next_request_id());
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
      outcome.take_refusal(std::move(response), spec_.url);
    } else if (!assembler.finish()) {
      throw HttpError(HttpError::Kind::kBroken, "the stream ended before the answer did");
    }
  } catch (const BadReply& error) {
    result.failure = error.what();
    if (result.is_limited) outcome.setback = Setback::kLimit;
  } catch (const HttpError& error) {
    result.timed_out = error.kind() == HttpError::Kind::kTimedOut;
    result.was_sent = error.kind() != HttpError::Kind::kUnreachable;
    result.status = 0;
    result.failure = result.timed_out ? fmt::format("timed out: no whole reply in {:g} s", timeout_.count())
                                      : fmt::format("the connection failed: {}", error.what());
    outcome.setback = result.timed_out ? Setback::kNone : Setback::kFault;
  }
  return outcome;
}

CallResult ServerClient::post(ServerCall call, const std::string& request_id, Retries retries) {
  call.body.merge_patch(spec_.extra_body);
  HttpRequest request = request_for(spec_.url + std::string(call.path), request_id);
  set_body(request, body_text(call));
  const bool is_salted = json_member(call.body, "cache_salt") == request_id;

  const Stopwatch clock;
  Attempt last = attempt(request, call);
  Backoff backoff;
  double retry_ms = 0;
  while (const auto wait =
             retries == Retries::kUsual ? backoff.next(last.setback, last.asked_wait) : std::nullopt) {
    wait_for_server(url_origin(spec_.url), *wait);
    if (is_salted) {
      // Or this attempt would be timed on what the last one left in the cache.
      call.body["cache_salt"] = fmt::format("{}-retry-{}", request_id, backoff.retries());
      request.body = body_text(call);
    }
    const bool was_sent = last.result.was_sent;
    retry_ms = clock.elapsed_ms();
    last = attempt(request, call);
    last.result.was_sent = last.result.was_sent || was_sent;
  }
  CallResult& result = last.result;
  if (result.failure) result.failure = quote(*result.failure);
  if (result.is_limited && retries == Retries::kUsual) {
    result.failure = fmt::format(
        "a rate limit or quota outlasted {}{}: {}", counted(backoff.retries() + 1, "attempt"),
        last.asked_wait ? fmt::format(", and the server asks for {:.0f} s more", last.asked_wait->count())
                        : "",
        result.failure.value_or(""));
  }
  ServerExchange& exchange = result.exchange;
  exchange.request_id = request_id;
  exchange.retries = backoff.retries();
  exchange.retry_ms = retry_ms;
  exchange.completion_tokens = result.reply.completion_tokens;
  exchange.prompt_tokens = result.reply.prompt_tokens;
  exchange.cached_tokens = result.reply.cached_tokens;
  exchange.reasoning_tokens = result.reply.reasoning_tokens;
  exchange.has_reasoned = result.reply.has_reasoned();
  exchange.model = name_of_served(quote(result.reply.model));
  exchange.refusal = quote(result.reply.refusal);
  hide_secrets(result);
  return std::move(result);
}

// A stream holds a secret in pieces, which no mask would find.
void ServerClient::hide_secrets(CallResult& result) const {
  std::string& raw_reply = result.exchange.raw_reply;
  ServerReply& reply = result.reply;
  raw_reply = abbreviate(secrets_.mask(std::move(raw_reply)), kRecordedCharacters);
  if (const std::string aside = reply.reasoning + reply.refusal; secrets_.mask_answer(aside) != aside)
    raw_reply = "(left out: the reasoning or the refusal holds a secret)";
  if (std::string masked = secrets_.mask_answer(reply.text); masked != reply.text) {
    reply.text = std::move(masked);
    reply.tokens.clear();  // they spell it too
    raw_reply = "(left out: the answer holds a secret)";
  }
}

}  // namespace assay
