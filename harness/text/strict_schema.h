// The form in which the strict mode of hosted APIs takes a schema: an object at the root, every object closed
// and with all its properties required, a type on every part, and nothing beside a reference.
#pragma once

#include <optional>
#include <string>

#include "harness/base/json.h"

namespace assay {

struct StrictForm {
  std::optional<Json> schema;  // it accepts no answer that the original does not
  std::string obstacle;        // why there is none, with its place
};

// `schema` is what enforceable_part leaves, so the branches of a "oneOf" exclude one another. Bounds and
// patterns stay, although only some APIs take them.
StrictForm strict_form(const Json& schema);

}  // namespace assay
