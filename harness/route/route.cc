#include "harness/route/route.h"

#include "harness/route/http/server_route.h"
#include "harness/route/runner/runner_route.h"

namespace assay {

std::unique_ptr<Route> make_route(const RouteSpec& spec) {
  if (spec.server) return std::make_unique<ServerRoute>(spec);
  return std::make_unique<RunnerRoute>(spec);
}

bool needs_local_weights(const RouteSpec& spec) { return !spec.server && !spec.model_path; }

}  // namespace assay
