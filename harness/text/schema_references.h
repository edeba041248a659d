#pragma once

#include <unordered_map>

#include "harness/base/json.h"

namespace assay {

// A new run refuses a cycle. A stored run may hold one, and must be graded as it was.
enum class Cycles : char { kRefused, kAllowed };

// Follows every `$ref` and `$dynamicRef` that a valid schema can reach. Throws an InputError with the word
// "unsupported" and the JSON path for one that leaves the schema, leads nowhere, leads back to itself, or
// makes a chain of over kMaxSchemaChain parts. A schema may refer to itself for a member or an item, as that
// of a tree does: such a descent ends with the answer.
void check_references(const Json& schema, Cycles cycles = Cycles::kRefused);

// By each part of `schema`, in draft 2020-12, that has a `$ref`, the part that this leads to. Throws as
// check_references does.
using ReferenceTargets = std::unordered_map<const Json*, const Json*>;
ReferenceTargets reference_targets(const Json& schema);

}  // namespace assay
