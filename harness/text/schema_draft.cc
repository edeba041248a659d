#include "harness/text/schema_draft.h"

#include <array>
#include <string>
#include <utility>

#include "harness/base/strings.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

using enum SchemaDraft;
using DraftWord = std::pair<std::string_view, SchemaDraft>;

constexpr auto kDraftNames = std::to_array<DraftWord>(
    {{"draft-04", k4}, {"draft-06", k6}, {"draft-07", k7}, {"draft/2019-09", k2019}});

// Before its draft, each is an unknown word that restricts nothing.
// clang-format off
constexpr auto kFirstDrafts = std::to_array<DraftWord>({
    {"const", k6}, {"contains", k6}, {"propertyNames", k6},
    {"if", k7}, {"then", k7}, {"else", k7},
    {"dependentRequired", k2019}, {"dependentSchemas", k2019}, {"minContains", k2019}, {"maxContains", k2019},
    {"unevaluatedItems", k2019}, {"unevaluatedProperties", k2019}, {"$recursiveRef", k2019},
    {"prefixItems", k2020}, {"$dynamicRef", k2020}});
// clang-format on

void rename_keyword(Json& part, const char* from, const char* to) {
  if (!part.contains(from)) return;
  Json value = std::move(part[from]);
  part.erase(from);
  part[to] = std::move(value);
}

// A pointer into a tuple must follow its keywords' new names.
std::string translated_reference(const Json& root, const std::string& reference) {
  if (!reference.starts_with("#/")) return reference;
  std::string result = "#";
  const Json* place = &root;
  for (const std::string_view step : split(std::string_view(reference).substr(2), '/')) {
    const bool in_tuple = place != nullptr && json_member(*place, "items").is_array();
    result += '/';
    result += in_tuple && step == "items"             ? "prefixItems"
              : in_tuple && step == "additionalItems" ? "items"
                                                      : step;
    if (place != nullptr) place = find_child(*place, from_pointer_step(percent_decoded(step)));
  }
  return result;
}

// There, true makes the bound beside it exclusive.
void translate_draft_4_bound(Json& part, const char* bound, const char* exclusive) {
  if (!json_member(part, exclusive).is_boolean()) return;
  const bool is_exclusive = part[exclusive].get<bool>();
  part.erase(exclusive);
  if (is_exclusive) rename_keyword(part, bound, exclusive);
}

void translate(Json& part, const Json& root, SchemaDraft draft) {
  if (!part.is_object()) return;
  for (const auto& [keyword, first] : kFirstDrafts) {
    if (draft < first) part.erase(keyword);
  }
  if (json_member(part, "$ref").is_string()) {
    // Up to draft 7, the keywords beside a reference are passed over.
    Json kept = Json::object();
    for (auto& [keyword, value] : part.get_ref<Json::object_t&>()) {
      if (draft > k7 || keyword == "$ref" || !restricts_instances(keyword)) kept[keyword] = std::move(value);
    }
    part = std::move(kept);
    part["$ref"] = translated_reference(root, part["$ref"].get<std::string>());
  }
  if (json_member(part, "items").is_array()) {
    rename_keyword(part, "items", "prefixItems");
    rename_keyword(part, "additionalItems", "items");
  }
  part.erase("additionalItems");
  if (draft == k4) {
    translate_draft_4_bound(part, "minimum", "exclusiveMinimum");
    translate_draft_4_bound(part, "maximum", "exclusiveMaximum");
    rename_keyword(part, "id", "$id");
  }
  if (const Json& id = json_member(part, "$id"); id.is_string() && plain_text(id).starts_with('#')) {
    const std::string anchor = plain_text(id).substr(1);
    part.erase("$id");
    if (!anchor.empty() && anchor.find('/') == kNowhere) part["$anchor"] = anchor;
  }
  for_each_subschema(part, [&](Json& inner, const Nesting& /*nesting*/) { translate(inner, root, draft); });
}

}  // namespace

SchemaDraft draft_of(const Json& schema) {
  const auto* const address = json_member(schema, "$schema").get_ptr<const std::string*>();
  for (const auto& [name, draft] : kDraftNames) {
    if (address != nullptr && address->find(std::string("json-schema.org/").append(name)) != kNowhere)
      return draft;
  }
  return k2020;
}

std::string_view draft_name(SchemaDraft draft) {
  if (draft >= k2019) return draft == k2019 ? "2019-09" : "2020-12";
  return draft == k4 ? "4" : (draft == k6 ? "6" : "7");
}

Json without_draft(Json schema) {
  if (json_member(schema, "$schema").is_string()) schema.erase("$schema");
  return schema;
}

InNewestDraft::InNewestDraft(const Json& schema) : original_(&schema) {
  if (const SchemaDraft draft = draft_of(schema); draft != k2020)
    translate(translated_.emplace(without_draft(schema)), schema, draft);
}

}  // namespace assay
