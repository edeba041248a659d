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
#include "harness/route/route_secrets.h"

namespace assay {

// How a call's last attempt went. Nothing in it holds a secret, but for a reason or reasoning in `reply`.
struct CallResult {
  ServerReply reply;
  std::optional<std::string> failure;
  int status = 0;  // 0 if no whole response came
  bool timed_out = false;
  bool was_sent = false;  // in any attempt
  double elapsed_ms = 0;
  ServerExchange exchange;
};

// For any number of threads. Each request in flight has a connection of its own, which is kept open.
class ServerClient {
 public:
  ServerClient(ServerSpec spec, RouteSecrets secrets, Seconds timeout);

  // Unlike every other, in any run.
  std::string next_request_id();

  // One try at a short question, which is posted if it has a body. Throws HttpError.
  HttpResponse ask(std::string_view path, const Json& body = {});

  CallResult post(ServerCall call, const std::string& request_id);

  const ServerSpec& spec() const { return spec_; }
  const RouteSecrets& secrets() const { return secrets_; }

  // Fit for a message: masked, short and on one line.
  std::string quote(std::string text) const;

 private:
  struct Attempt;
  Attempt attempt(const HttpRequest& request, const ServerCall& call);
  HttpRequest request_for(std::string_view path, const std::string& request_id) const;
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
