#include "harness/text/schema_walk.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_set>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/text/schema.h"

namespace assay {
namespace {

constexpr auto kApplicators = std::to_array<Applicator>({
    {"allOf", Applies::kToSameValue, true},
    {"anyOf", Applies::kToSameValue, true},
    {"oneOf", Applies::kToSameValue, true},
    {"dependentSchemas", Applies::kToSameValue, true},
    {"dependencies", Applies::kToSameValue, true},
    {"not", Applies::kToSameValue, false},
    {"if", Applies::kToSameValue, false},
    {"then", Applies::kToSameValue, false},
    {"else", Applies::kToSameValue, false},
    {"properties", Applies::kToInnerValue, true},
    {"patternProperties", Applies::kToInnerValue, true},
    {"prefixItems", Applies::kToInnerValue, true},
    {"items", Applies::kToInnerValue, false},
    {"contains", Applies::kToInnerValue, false},
    {"additionalProperties", Applies::kToInnerValue, false},
    {"propertyNames", Applies::kToInnerValue, false},
    {"unevaluatedItems", Applies::kToInnerValue, false},
    {"unevaluatedProperties", Applies::kToInnerValue, false},
    {"$defs", Applies::kToNothing, true},
    {"definitions", Applies::kToNothing, true},
    {"contentSchema", Applies::kToNothing, false},
});

bool is_valid_schema(const Json& json) {
  try {
    validate_schema(json);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

SchemaNode follow_reference(const Json& root, const SchemaNode& reference) {
  const std::string target = *reference.json;
  if (target != "#" && !target.starts_with("#/")) {
    reference.refuse("it must point into the schema itself, as in \"#/$defs/name\"");
  }
  const Json* found = nullptr;
  try {
    Json::json_pointer pointer(percent_decoded(target.substr(1)));
    found = &root.at(pointer);
    // The meta-schema has not seen what lies under a keyword that it does not know.
    const auto is_under = [&](const char* key) { return target.starts_with(key); };
    if (std::ranges::count(target, '/') != 2 ||
        !(is_under("#/$defs/") || is_under("#/definitions/") || is_under("#/properties/"))) {
      if (!is_valid_schema(*found)) reference.refuse(fmt::format("{} is not a schema", target));
    }
    for (; !pointer.empty(); pointer.pop_back()) {
      const Json& outer = root.at(pointer);
      if (outer.contains("$id") && outer["$id"].is_string()) {
        reference.refuse("it points into a part with an \"$id\" of its own; remove that");
      }
    }
  } catch (const Json::exception&) {
    reference.refuse(fmt::format("the schema has nothing at {}", target));
  }
  return {found, target};
}

}  // namespace

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = &text[at] + 1;
    unsigned char byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

SchemaNode SchemaNode::child(std::string_view key, const Json& value) const {
  return {&value, path + pointer_step(key)};
}

std::optional<SchemaNode> SchemaNode::find(const std::string& key) const {
  const auto member = json->find(key);
  return member == json->end() ? std::nullopt : std::optional(child(key, *member));
}

void SchemaNode::refuse(std::string_view reason) const {
  throw InputError("the schema is unsupported at {} for scoring: {}", path, reason);
}

const Applicator* find_applicator(std::string_view keyword) {
  const auto* const known = std::ranges::find(kApplicators, keyword, &Applicator::keyword);
  return known == kApplicators.end() ? nullptr : known;
}

std::string Nesting::steps() const {
  return pointer_step(applicator->keyword) + (applicator->holds_several ? pointer_step(key) : "");
}

std::string pointer_step(std::string_view key) {
  return "/" + replace_all(replace_all(key, "~", "~0"), "/", "~1");
}

std::string from_pointer_step(std::string_view step) {
  return replace_all(replace_all(step, "~1", "/"), "~0", "~");
}

bool lists_type(const Json& types, std::string_view name) {
  const auto is_it = [&](const Json& type) {
    return type.is_string() && type.get_ref<const std::string&>() == name;
  };
  return types.is_array() ? std::ranges::any_of(types, is_it) : is_it(types);
}

bool is_index(std::string_view step) {
  return !step.empty() && step.find_first_not_of("0123456789") == kNowhere;
}

const Json* find_child(const Json& parent, std::string_view step) {
  if (!parent.is_array()) return find_member(parent, step);
  std::size_t index = parent.size();
  if (is_index(step)) std::from_chars(step.begin(), step.end(), index);
  return index < parent.size() ? &parent[index] : nullptr;
}

bool restricts_instances(std::string_view keyword) {
  // clang-format off
  static const std::unordered_set<std::string_view> kKeywords = {
      "$dynamicRef", "$recursiveRef", "$ref", "additionalItems", "additionalProperties", "allOf", "anyOf",
      "const", "contains", "dependencies", "dependentRequired", "dependentSchemas", "else", "enum",
      "exclusiveMaximum", "exclusiveMinimum", "if", "items", "maxContains", "maxItems", "maxLength",
      "maxProperties", "maximum", "minContains", "minItems", "minLength", "minProperties", "minimum",
      "multipleOf", "not", "oneOf", "pattern", "patternProperties", "prefixItems", "properties",
      "propertyNames", "required", "then", "type", "unevaluatedItems", "unevaluatedProperties",
      "uniqueItems"};
  // clang-format on
  return kKeywords.contains(keyword);
}

SchemaNode follow_link(const Json& root, std::string_view keyword, const SchemaNode& link) {
  if (keyword == "$ref") return follow_reference(root, link);
  const Json& parts = *link.json;
  if (parts.size() != 1 || parts[0].size() != 1 || !parts[0].contains("$ref")) {
    link.refuse(R"("allOf" may only wrap a single "$ref"; merge its parts)");
  }
  return follow_reference(root, link.child("0", parts[0]).child("$ref", parts[0]["$ref"]));
}

}  // namespace assay
