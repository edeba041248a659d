// Places in a valid schema, and the links between them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/base/json.h"

namespace assay {

// A part of a schema. The whole schema must outlive it.
struct SchemaNode {
  const Json* json;
  std::string path;  // as in "#/properties/urgent"

  SchemaNode child(std::string_view key, const Json& value) const;
  std::optional<SchemaNode> find(const std::string& key) const;

  // Throws the InputError that calls this part unsupported.
  [[noreturn]] void refuse(std::string_view reason) const;
};

// What the subschemas of a keyword are applied to.
enum class Applies : char { kToSameValue, kToInnerValue, kToNothing };

struct Applicator {
  std::string_view keyword;
  Applies applies;
  bool holds_several;
};

// Null for a keyword that holds no subschema.
const Applicator* find_applicator(std::string_view keyword);

// Where a subschema stands in its part.
struct Nesting {
  const Applicator* applicator;
  std::string_view key;  // its name or index, if the keyword holds several

  std::string steps() const;  // as in "/properties/urgent"
};

// Calls `visit` with each subschema of `part`, which may be const or not, and its Nesting.
template <typename Part, typename Visit>
void for_each_subschema(Part& part, const Visit& visit) {
  if (!part.is_object()) return;
  for (const auto& member : part.items()) {
    const Applicator* const applicator = find_applicator(member.key());
    if (applicator == nullptr) continue;
    if (!applicator->holds_several) {
      visit(member.value(), Nesting{applicator});
    } else if (member.value().is_structured()) {
      for (const auto& inner : member.value().items()) visit(inner.value(), Nesting{applicator, inner.key()});
    }
  }
}

// A key as a step of a JSON Pointer, with its slash; and back again, without it.
std::string pointer_step(std::string_view key);
std::string from_pointer_step(std::string_view step);

// Whether the value of a "type" keyword is that name, or a list with it.
bool lists_type(const Json& types, std::string_view name);

bool is_index(std::string_view step);

// An object's member or an array's item; null if there is none.
const Json* find_child(const Json& parent, std::string_view step);

// False for `title`, `default`, `$defs` and every other keyword that no instance can fail.
bool restricts_instances(std::string_view keyword);

// A reference is a URI, in which any byte may be spelled as in "%20".
std::string percent_decoded(std::string_view text);

// The part of `root` that `link` points to. `keyword` is "$ref", or "allOf" around a single `$ref`, which is
// how Pydantic gives a reference a description. Anything else is refused.
SchemaNode follow_link(const Json& root, std::string_view keyword, const SchemaNode& link);

}  // namespace assay
