// New texts, answered exactly as a run would answer its cases. No run is written.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/measure/rig.h"
#include "harness/record/decision.h"
#include "harness/route/route_file.h"
#include "harness/suite/suite.h"

namespace assay {

// A question is a suite with no cases, and one method that supports its schema. Both readers throw an
// InputError that names the file.

// With the default instruction and no examples.
Suite question_from_schema(const std::filesystem::path& file, const std::string& method);

// With the suite's instruction, settings and pool, and its schema and examples or those of the case `like`.
Suite question_from_suite(const std::filesystem::path& file, const std::optional<std::string>& like,
                          const std::string& method, Observer& observer);

// The model, loaded once.
class Decider {
 public:
  // Before the model is loaded, each of `texts` is held to its context; a message then starts with its id.
  Decider(Suite question, std::vector<Case> texts, const RouteSpec& route, Observer& observer);
  Decider(const Decider&) = delete;
  Decider& operator=(const Decider&) = delete;
  ~Decider() = default;

  // One of `texts`, or a new one, for which a prompt that is too long is an InputError. A failed request has
  // an error in its row. Throws EnvironmentError if no further one could succeed.
  Decision decide(std::size_t index);
  Decision decide(std::string text);

 private:
  Decision ask(const Case& item);

  Suite question_;
  std::unique_ptr<Rig> rig_;
  std::unique_ptr<Requester> requester_;
  std::vector<Field> fields_;
  RunRecord record_;
};

}  // namespace assay
