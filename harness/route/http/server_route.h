// A route to an HTTP server, in one of the dialects.
#pragma once

#include <optional>
#include <string>

#include "harness/route/http/launched_server.h"
#include "harness/route/http/served_weights.h"
#include "harness/route/http/server_client.h"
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
  Outcome chat(const ChatRequest& request) override;
  std::optional<std::string> stop() override;

 private:
  void wait_for_launch();
  ServerIdentity identify();
  LoadedWeights ask_what_is_loaded(const ServerIdentity& identity);
  void require_scoring(const std::string& method);
  void require_grammar(const std::string& method, const RouteNeeds& needs, RouteFacts& facts);
  std::optional<std::string> grammar_fault();
  std::optional<std::string> cache_warning(const ServerIdentity& identity);
  bool repeat_misses_cache();

  BodyOptions options_for(const std::string& request_id) const;
  std::optional<std::string> outage_after(const CallResult& failed);
  CallResult probe(ServerCall call, const std::string& request_id);
  Outcome fail(CallResult result);
  Outcome conclude(CallResult result, int max_new_tokens);

  RouteSpec spec_;
  const Dialect* dialect_;
  std::string served_model_;
  bool prefix_cache_ = false;
  std::optional<LaunchedServer> launched_;
  std::optional<ServerClient> client_;
};

}  // namespace assay
