// Media made from a description, by the formulas in docs/suite-file.md. Golden files depend on them: they can
// never change.
#pragma once

#include <string>
#include <string_view>

#include "harness/base/json.h"
#include "harness/protocol/media.h"

namespace assay {

// `description`, checked, with its defaults filled in. Throws an InputError that starts with `where`.
Json complete_pattern(std::string_view kind, const Json& description, const std::string& where);

// A video's frame rate is left to the caller.
Media generate_pattern(std::string_view kind, const Json& description);

}  // namespace assay
