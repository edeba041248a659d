// Where a request goes: the system under test.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/protocol/messages.h"
#include "harness/route/route_file.h"
#include "harness/text/turns.h"

namespace assay {

// What a route is asked to be ready for.
struct RouteNeeds {
  std::filesystem::path model_folder;
  Execution execution;
  std::vector<std::string> methods;
};

// What a started route says of itself.
struct RouteFacts {
  std::string timed_by;  // "runner" or "client"
  Execution execution;
  std::string architecture;
  std::optional<std::int64_t> context_length;
  FileDigests model_files;
  std::optional<Inventory> inventory;  // a runner's
  std::map<std::string, std::string> details;
  std::vector<std::string> warnings;
  std::vector<DeviceCheck> device_checks;
};

struct Failure {
  enum class Kind : char {
    kRequest,  // the route can take the next request
    kStuck,    // it must be started again first
    kDied,     // its process ended during the request
  };
  Kind kind = Kind::kRequest;
  std::string message;
};

// If there is a failure, the other members mean nothing.
struct Outcome {
  std::optional<Failure> failure;
  double inference_ms = 0;
  TokenIds tokens;  // from generate
  std::string finish_reason;
  std::vector<double> log_likelihoods;  // from score, one for each candidate
};

// A request throws only EnvironmentError, when the route is gone or the user interrupts.
class Route {
 public:
  Route() = default;
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  virtual ~Route() = default;

  // Loads the model and runs the device checks; a second call starts afresh. Throws InputError if the route
  // cannot do what is needed, and EnvironmentError if it cannot be reached.
  virtual RouteFacts start(const RouteNeeds& needs) = 0;

  virtual Outcome generate(const GenerateRequest& request) = 0;
  virtual Outcome score(const ScoreRequest& request) = 0;
};

std::unique_ptr<Route> make_route(const RouteSpec& spec);

// Whether the route reads the weights from the folder that `--model` names.
bool needs_local_weights(const RouteSpec& spec);

}  // namespace assay
