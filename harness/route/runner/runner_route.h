// A route to a runner process, over the protocol in docs/runner-protocol.md.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "harness/base/child_process.h"
#include "harness/protocol/wire.h"
#include "harness/route/remote/runner_mark.h"
#include "harness/route/route.h"
#include "harness/route/route_secrets.h"

namespace assay {

// For one thread. The runner ends with this object.
class RunnerRoute final : public Route {
 public:
  explicit RunnerRoute(RouteSpec spec) : spec_(std::move(spec)), secrets_(spec_) {}
  ~RunnerRoute() override;

  // Starts the runner and shakes hands, with no model. Given a `device`, the runner tries no other GPU.
  HelloReply greet(const std::optional<std::string>& device = std::nullopt);

  RouteFacts start(const RouteNeeds& needs) override;
  Outcome generate(const GenerateRequest& request) override;
  Outcome score(const ScoreRequest& request) override;
  TokenIds expand(const Prompt& prompt) override;
  std::optional<PeakMemory> peak_memory() override;

  // Behind ssh or srun, ends the runner and says whether it is gone there.
  std::optional<std::string> stop() override;

  // One step for each that was asked for. Throws InputError if the runner refuses or cannot trace, and
  // EnvironmentError if it fails.
  std::vector<TraceStep> trace(const TraceRequest& request);

  // Another model or other settings for a runner that was greeted, with no device checks.
  LoadReply load(const std::filesystem::path& model_folder, const Execution& execution,
                 const std::vector<std::string>& methods = {});

 private:
  void end_runner();
  LoadReply load_for(const RouteNeeds& needs, const HelloReply& hello, std::vector<std::string>& left_out);
  std::variant<std::string, Failure> exchange(const Request& request, Seconds timeout);
  Reply set_up(const Request& request, std::string_view doing = "starting");
  std::variant<Reply, Failure> measure(const Request& request);

  RouteSpec spec_;
  RouteSecrets secrets_;  // a runner may repeat its arguments
  std::optional<ChildProcess> process_;
  std::string mark_;
  bool has_answered_ = false;
  std::optional<RunnerCheck> ending_;  // of the last runner behind ssh or srun, until stop() reports it
  std::vector<std::string> operations_;
  std::int64_t context_length_ = 0;
};

}  // namespace assay
