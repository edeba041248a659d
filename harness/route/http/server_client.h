// Requests to one server, with their ids, credentials, time-outs and retries.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/http/http_client.h"
#include "harness/route/http/dialects.h"
#include "harness/route/http/retry.h"
#include "harness/route/route_secrets.h"

namespace assay {

// How a call's last attempt went. Nothing in it holds a secret, but for the parts of `reply` that are not its
// text.
struct CallResult {
  ServerReply reply;
  std::optional<std::string> failure;
  int status = 0;  // 0 if no whole response came
  bool timed_out = false;
  bool is_limited = false;  // by the server's rate limit or quota
  bool was_sent = false;    // in any attempt
  double elapsed_ms = 0;
  ServerExchange exchange;

  // Over what it holds.
  bool is_refused() const { return status == 400 || status == 413 || status == 422; }
};

enum class Retries : char { kUsual, kNone };

// For any number of threads. Each request in flight has a connection of its own, which is kept open.
class ServerClient {
 public:
  ServerClient(ServerSpec spec, RouteSecrets secrets, Seconds timeout);

  // Unlike every other, in any run.
  std::string next_request_id();

  // One try at a short question, which is posted if it has a body. An engine's own pages lie beside /v1, and
  // the API's under it. Both throw HttpError.
  HttpResponse ask(std::string_view page, const Json& body = {});
  HttpResponse ask_api(std::string_view path);

  CallResult post(ServerCall call, const std::string& request_id, Retries retries);

  const ServerSpec& spec() const { return spec_; }
  const RouteSecrets& secrets() const { return secrets_; }

  // Fit for a message: masked, short and on one line.
  std::string quote(std::string text) const;

 private:
  struct Attempt;
  Attempt attempt(const HttpRequest& request, const ServerCall& call);
  HttpRequest request_for(std::string address, const std::string& request_id) const;
  HttpResponse ask_at(std::string address, const Json& body);
  void hide_secrets(CallResult& result) const;
  HttpResponse send(const HttpRequest& request, const HttpClient::BodySink& sink);

  ServerSpec spec_;
  Seconds timeout_;
  RouteSecrets secrets_;
  std::string id_stem_;
  std::atomic<std::uint64_t> ids_made_ = 0;
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<HttpClient>> idle_;
};

}  // namespace assay
