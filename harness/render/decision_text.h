// One answer, with the probability of each option.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/record/decision.h"

namespace assay {

// A table with each field's likeliest options first. A long list is cut, and says so.
std::string render_options(std::span<const FieldScores> fields);

// In both, a field under `least_confidence` is null in the answer.
std::string render_decision(const Decision& decision, std::optional<double> least_confidence);
// Every option, in the schema's order.
Json decision_to_json(const Decision& decision, std::optional<double> least_confidence);

// Of an answer that breaks its schema, and of fields whose allowed values got too little of the probability.
std::vector<std::string> decision_warnings(const Row& row);

}  // namespace assay
