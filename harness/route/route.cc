#include "harness/route/route.h"

#include "harness/route/runner_route.h"

namespace assay {

std::unique_ptr<Route> make_route(const RouteSpec& spec) { return std::make_unique<RunnerRoute>(spec); }

bool needs_local_weights(const RouteSpec& spec) { return !spec.model_path; }

}  // namespace assay
