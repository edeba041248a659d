// A route to an HTTP server, in one of the dialects.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/route/http/cut_watch.h"
#include "harness/route/http/launched_server.h"
#include "harness/route/http/served_weights.h"
#include "harness/route/http/server_caller.h"
#include "harness/route/http/server_identity.h"
#include "harness/route/route.h"

namespace assay {

// Requests may come from several threads, but not during start() or stop().
class ServerRoute final : public Route {
 public:
  explicit ServerRoute(RouteSpec spec) : spec_(std::move(spec)), dialect_(find_dialect(spec_.kind)) {}

  RouteFacts start(const RouteNeeds& needs) override;
  Outcome generate(const GenerateRequest& request) override;
  Outcome score(const ScoreRequest& request) override;
  bool takes_ids() const override { return dialect_->generate != nullptr; }
  Outcome chat(const ChatRequest& asked) override;
  void set_under_load(bool is_under_load) override {
    retries_ = is_under_load ? Retries::kNone : Retries::kUsual;
  }
  std::optional<std::string> stop() override;

 private:
  void wait_for_launch();
  ServerIdentity identify();
  LoadedWeights ask_what_is_loaded(const ServerIdentity& identity);
  void probe(const RouteNeeds& needs, const ServerIdentity& identity, RouteFacts& facts);
  void watch_for_cuts(const RouteNeeds& needs, const ServerIdentity& identity, const ServerReply& to_probe);

  Outcome fail(CallResult result);
  Outcome conclude(CallResult result, int max_new_tokens);

  RouteSpec spec_;
  const Dialect* dialect_;
  Retries retries_ = Retries::kUsual;
  std::optional<LaunchedServer> launched_;
  std::optional<ServerClient> client_;
  std::optional<ServerCaller> caller_;
  std::optional<CutWatch> cut_watch_;
  std::map<std::string, Json> strict_forms_;
};

}  // namespace assay
