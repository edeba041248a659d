#include "harness/route/route.h"

#include "harness/route/http/served_model.h"
#include "harness/route/http/server_route.h"
#include "harness/route/runner/runner_route.h"

namespace assay {

std::unique_ptr<Route> make_route(const RouteSpec& spec) {
  if (spec.server) return std::make_unique<ServerRoute>(spec);
  return std::make_unique<RunnerRoute>(spec);
}

bool needs_local_weights(const RouteSpec& spec) { return !spec.server && !spec.model_path; }

bool can_go_without_model(const RouteSpec& spec) {
  return spec.server && find_dialect(spec.kind)->chat != nullptr && !mentions_model(*spec.server);
}

bool names_its_model(const RouteSpec& spec) {
  return spec.server && spec.server->model && !mentions_model(*spec.server);
}

std::optional<std::string> chosen_model(const Settings& flags, const RouteSpec& spec,
                                        const Settings& of_suite) {
  const Settings given = overlay(flags, spec.settings);
  return given.model || (can_go_without_model(spec) && names_its_model(spec)) ? given.model : of_suite.model;
}

}  // namespace assay
