// A suite's methods, made ready with the model and the route that they need.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "harness/base/observer.h"
#include "harness/measure/media_inputs.h"
#include "harness/measure/model_check.h"
#include "harness/measure/preflight.h"
#include "harness/measure/requester.h"
#include "harness/provenance/redact.h"
#include "harness/record/run_record.h"
#include "harness/route/route.h"
#include "harness/text/model_text.h"

namespace assay {

// The route's processes end with it. `suite` and `observer` must outlive it.
class Rig {
 public:
  // Prepares the methods. If one needs the model, fetches that, and refuses a prompt that is too long or
  // media that is bad. Starts nothing. Without `model`, a route that needs one gets the default.
  Rig(const Suite& suite, Methods methods, std::optional<std::string> model, RouteSpec spec, int concurrency,
      Observer& observer);

  // Starts the route, afresh if it was running. Throws CheckFailed if a device check fails, and InputError
  // if the model differs from its manifest or does not take the suite's media.
  void start();

  // Before start(): a route that cannot do a dispensable method is to go on without it, with a warning.
  void allow_leaving_methods_out();
  const std::vector<std::string>& methods() const { return names_; }  // after start(), those left

  // After start(): the parts of run.json that say what measured, without name, label or sittings.
  RunRecord describe() const;
  Sitting describe_sitting(const std::vector<std::string>& arguments) const;

  // After start(), for a case that the suite did not have. Throws InputError if its prompt is too long.
  void check_prompt(const Case& item) const;

  // After start(). With `route`, the requests go there in place of the rig's own.
  Requester requester(Route* route = nullptr) const;

  // Takes paths, hosts and keys out of all but the answer itself.
  void redact(Row& row) const;

  const Suite& suite() const { return *suite_; }
  Route& route() const { return *route_; }
  bool is_server() const { return spec_.server.has_value(); }
  const std::optional<std::string>& model_as_given() const { return model_as_given_; }
  const RouteSpec& route_spec() const { return spec_; }
  const Redactor& redactor() const { return redactor_; }

 private:
  void open_route();
  void open_model();
  void name_model(RunRecord& record) const;

  const Suite* suite_;
  Methods methods_;
  std::vector<std::string> names_;
  RouteSpec spec_;
  std::optional<std::string> model_as_given_;
  Observer* observer_;
  RouteNeeds needs_;
  std::optional<ModelCheck> check_;  // both are absent if no model is needed on this side
  std::optional<ModelText> text_;
  LongestInput longest_input_;
  Redactor redactor_;
  std::unique_ptr<Route> route_;
  RouteFacts facts_;
  std::vector<std::string> warnings_;  // of the methods
  MediaInputs media_;
};

ProgramRecord describe_harness();

}  // namespace assay
