// The part of a schema that a token mask can enforce.
#pragma once

#include <string>
#include <vector>

#include "harness/base/json.h"

namespace assay {

struct EnforceableSchema {
  Json schema;                    // in draft 2020-12; it accepts all that the original does
  std::vector<std::string> left;  // the keywords that it lacks, each as in "#/properties/tags/uniqueItems"
};

// `schema` is valid. Slow, since it tries what the grammar library can compile.
EnforceableSchema enforceable_part(const Json& schema);

}  // namespace assay
