// One answer, with the probability of each option.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "harness/base/json.h"
#include "harness/record/decision.h"

namespace assay {

// A table with each field's likeliest options first. A long list is cut, and says so.
std::string render_options(std::span<const FieldScores> fields);

std::string render_decision(const Decision& decision);

// Every option, in the schema's order.
Json decision_to_json(const Decision& decision);

// Names the fields whose allowed values together got too little of the probability, if there are any.
std::optional<std::string> allowed_probability_warning(std::span<const FieldScores> fields);

}  // namespace assay
