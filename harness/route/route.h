// Where a request goes: the system under test.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/protocol/messages.h"
#include "harness/record/server_exchange.h"
#include "harness/route/route_file.h"
#include "harness/text/strict_schema.h"
#include "harness/text/turns.h"

namespace assay {

inline constexpr std::string_view kTokenizerSample = "Which tokenizer splits this sentence, and into what?";

// The model that a run names.
struct ChosenModel {
  std::filesystem::path folder;
  std::string name;
  std::optional<std::string> revision;
  bool is_bundle = false;
  bool is_default = false;  // nobody chose it, so a server may well hold another
  TokenIds sample_ids;      // of kTokenizerSample
};

// A schema of the method `grammar`.
struct ServerSchema {
  std::string case_id;  // the first that has it
  Json mask;            // as requests hold it
  StrictForm strict;    // only for a chat server
};

// What a route is asked to be ready for.
struct RouteNeeds {
  std::optional<ChosenModel> model;  // only a chat server can do without
  Execution execution;
  std::vector<std::string> methods;
  int concurrency = 1;
  std::vector<std::string> dispensable_methods;  // of `methods`, those that the run can do without
  std::function<std::string()> public_text;      // the suite's: what stands there is no secret of the route
  // For a server's probes.
  int max_new_tokens = 16;
  std::vector<ServerSchema> schemas;
  std::vector<Turn> longest_turns;

  bool can_do_without(const std::string& method) const {
    return std::ranges::count(dispensable_methods, method) > 0;
  }
};

// What a started route says of itself.
struct RouteFacts {
  std::string timed_by;  // "runner" or "client"
  Execution execution;
  std::string architecture;
  std::optional<std::int64_t> context_length;
  FileDigests model_files;
  std::string weights = "verified";    // or "declared" or "unknown", as in the run's record
  std::optional<Inventory> inventory;  // a runner's
  std::map<std::string, std::string> details;
  std::vector<std::string> warnings;
  std::vector<DeviceCheck> device_checks;
  MediaSupport media;
  std::string served_model;                   // what a server calls the model that answers
  std::vector<std::string> methods_left_out;  // of RouteNeeds::dispensable_methods, those that it cannot do
};

struct Failure {
  enum class Kind : char {
    kRequest,  // the route can take the next request
    kStuck,    // it must be started again first
    kDied,     // its runner or server ended during the request
  };
  Kind kind = Kind::kRequest;
  std::string message;
};

struct ChatRequest {
  std::vector<Turn> turns;
  int max_new_tokens = 0;
  std::optional<std::size_t> expected_prompt_tokens;  // by the model's own template, if that is at hand
  std::optional<Json> schema;                         // for the method `grammar`
  bool is_strict = false;                             // the route's to set
};

// If there is a failure, only `server` means anything.
struct Outcome {
  std::optional<Failure> failure;
  double inference_ms = 0;
  TokenIds tokens;  // from generate
  std::string finish_reason;
  std::vector<double> log_likelihoods;  // from score, one for each candidate
  std::vector<std::size_t> bounds;      // those of them that are only upper bounds
  std::optional<std::string> text;      // what was generated, from a server that returns no ids
  std::optional<ServerExchange> server;
};

// A request throws only EnvironmentError, when the route is gone or the user interrupts. A route that accepts
// a concurrency above 1 takes requests from that many threads.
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

  // The prompt's ids as the model reads them. Only a route that takes media has to change them.
  virtual TokenIds expand(const Prompt& prompt) { return prompt.ids; }

  // Absent if the route cannot say.
  virtual std::optional<PeakMemory> peak_memory() { return std::nullopt; }

  // A route that takes no ids gets chat() in place of generate().
  virtual bool takes_ids() const { return true; }
  virtual Outcome chat(const ChatRequest& /*request*/) {
    return {.failure = Failure{.message = "not a chat route"}};
  }

  // Between requests. Under load nothing is retried or looked into, and a rate limit is a failed request.
  virtual void set_under_load(bool /*is_under_load*/) {}

  // Stops a server that the route launched, as its destructor would, and says how that went. Works after an
  // interrupt too.
  virtual std::optional<std::string> stop() { return std::nullopt; }
};

// Sends nothing, and fails each request with `reason`.
class RefusingRoute final : public Route {
 public:
  RefusingRoute(std::string reason, bool takes_ids)
      : refusal_{.failure = Failure{.message = std::move(reason)}}, takes_ids_(takes_ids) {}

  RouteFacts start(const RouteNeeds& /*needs*/) override { return {}; }
  Outcome generate(const GenerateRequest& /*request*/) override { return refusal_; }
  Outcome score(const ScoreRequest& /*request*/) override { return refusal_; }
  Outcome chat(const ChatRequest& /*request*/) override { return refusal_; }
  bool takes_ids() const override { return takes_ids_; }

 private:
  Outcome refusal_;
  bool takes_ids_;
};

std::unique_ptr<Route> make_route(const RouteSpec& spec);

// Whether the route reads the weights from the folder that `--model` names.
bool needs_local_weights(const RouteSpec& spec);

// Whether the route runs with no model on this side: a chat server's, unless it has {model} to fill in.
bool can_go_without_model(const RouteSpec& spec);

// Whether the route's own key names the served model, whatever `--model` is.
bool names_its_model(const RouteSpec& spec);

// The model that the flags, the route or the suite choose. A suite's says nothing of the one that a chat
// route names.
std::optional<std::string> chosen_model(const Settings& flags, const RouteSpec& spec,
                                        const Settings& of_suite);

}  // namespace assay
