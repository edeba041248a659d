// One text, answered by the method `constrained` exactly as a run would answer it. Nothing is written.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/base/observer.h"
#include "harness/record/decision.h"
#include "harness/route/route_file.h"
#include "harness/suite/suite.h"

namespace assay {

// The text for `decide`: `argument`, or standard input if that is absent or "-". Throws InputError unless it
// is UTF-8 with something in it.
std::string read_typed_text(const std::optional<std::string>& argument, Observer& observer);

// A question is a suite with no cases, and a schema that `constrained` supports. Both readers throw an
// InputError that names the file.

// With the default instruction and no examples.
Suite question_from_schema(const std::filesystem::path& file);

// With the suite's instruction and settings, and its schema and examples or those of the case `like`.
Suite question_from_suite(const std::filesystem::path& file, const std::optional<std::string>& like);

// `flags` beat the route's settings, which beat the question's. A failed request is an EnvironmentError.
Decision decide(Suite question, std::string text, const Settings& flags, const RouteSpec& route,
                Observer& observer);

}  // namespace assay
