// Lenient scores, always with the label that sets them apart from results.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "harness/analysis/lenient.h"
#include "harness/base/json.h"
#include "harness/record/run.h"

namespace assay {

// A line to stand above lenient figures.
std::string lenient_label(const LenientRules& rules);

// {diagnostic, lenient, note}, to start a JSON document of lenient figures.
Json lenient_label_json(const LenientRules& rules);

std::string render_rescored(const Run& run, std::span<const Rescored> methods, const LenientRules& rules);
Json rescored_to_json(const Run& run, std::span<const Rescored> methods, const LenientRules& rules);

// A sentence with the command to use, if the rules would count answers that strict grading does not.
std::optional<std::string> lenient_hint(const Run& run);

}  // namespace assay
