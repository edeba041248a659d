#include "harness/text/strict_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "harness/base/add_once.h"
#include "harness/base/strings.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

// clang-format off
constexpr auto kStrictKeywords = std::to_array<std::string_view>({
    "type", "enum", "const", "properties", "required", "additionalProperties", "items", "anyOf", "$ref",
    "$defs", "definitions", "title", "description", "format", "pattern", "minLength", "maxLength", "minItems",
    "maxItems", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"});
constexpr auto kStrictFormats = std::to_array<std::string_view>({
    "date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"});
// clang-format on

class Obstacle : public std::runtime_error {
 public:
  Obstacle(const std::string& path, std::string_view what)
      : std::runtime_error(fmt::format("{} {}", abbreviate(path, 200), what)) {}
};

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& member : object.items()) keys.push_back(member.key());
  return keys;
}

void require_alone(const Json& part, std::string_view keyword, const std::string& path) {
  for (const std::string& key : keys_of(part)) {
    if (key != keyword && restricts_instances(key))
      throw Obstacle(path, fmt::format(R"(has "{}" beside "{}")", key, keyword));
  }
}

bool states_type(const Json& part, std::string_view name) {
  return lists_type(json_member(part, "type"), name);
}

// Moves the keywords of `inner` into `part`, in place of `keyword`.
void unwrap(Json& part, const char* keyword, const Json& inner, const std::string& path) {
  require_alone(part, keyword, path);
  if (!inner.is_object()) throw Obstacle(path, "allows any value");
  const Json copy = inner;  // NOLINT(performance-unnecessary-copy-initialization): it lies within `part`
  part.erase(keyword);
  part.update(copy);
}

void keep_known_keywords(Json& part, const std::string& path) {
  while (json_member(part, "allOf").size() == 1) unwrap(part, "allOf", part["allOf"][0], path);
  if (part.contains("oneOf") && !part.contains("anyOf")) {
    part["anyOf"] = Json(part["oneOf"]);
    part.erase("oneOf");
  }
  for (const std::string& key : keys_of(part)) {
    if (std::ranges::count(kStrictKeywords, key) > 0) continue;
    if (restricts_instances(key)) throw Obstacle(path, fmt::format("has \"{}\"", key));
    part.erase(key);
  }
  if (std::ranges::count(kStrictFormats, plain_text(json_member(part, "format"))) == 0) part.erase("format");
}

void state_type(Json& part, const std::string& path) {
  if (part.contains("type")) return;
  std::vector<std::string> types;
  for (const Json& value : part.contains("const") ? Json::array({part["const"]}) : json_member(part, "enum"))
    add_once(types, std::string(value.is_number_integer() ? "integer" : value.type_name()));
  if (types.empty() && part.contains("properties")) types = {"object"};
  if (types.empty() && part.contains("items")) types = {"array"};
  if (types.empty()) throw Obstacle(path, "has no type");
  part["type"] = types.size() == 1 ? Json(types.front()) : Json(types);
}

void close_object(Json& part, const std::string& path) {
  const Json& others = json_member(part, "additionalProperties");
  if (json_member(part, "properties").empty() && others != false) throw Obstacle(path, "has free keys");
  if (!part.contains("properties")) part["properties"] = Json::object();
  for (const Json& name : json_member(part, "required")) {
    if (!part["properties"].contains(name.get<std::string>()))
      throw Obstacle(path, "requires a property that it does not describe");
  }
  part["required"] = keys_of(part["properties"]);
  part["additionalProperties"] = false;
}

void make_strict(Json& part, const std::string& path) {
  if (!part.is_object()) throw Obstacle(path, part == true ? "allows any value" : "allows no value");
  keep_known_keywords(part, path);
  if (part.contains("$ref")) {
    require_alone(part, "$ref", path);
    const std::string target = part["$ref"];
    const bool is_definition = target.starts_with("#/$defs/") || target.starts_with("#/definitions/");
    if (target != "#" && (!is_definition || std::ranges::count(target, '/') != 2))
      throw Obstacle(path, "refers to a part that is no definition");
    part = {{"$ref", target}};
    return;
  }
  if (part.contains("anyOf")) {
    require_alone(part, "anyOf", path);
  } else {
    state_type(part, path);
  }
  if (states_type(part, "object")) close_object(part, path);
  if (states_type(part, "array") && !part.contains("items")) throw Obstacle(path, "has items of any kind");
  for_each_subschema(part, [&](Json& inner, const Nesting& nesting) {
    if (nesting.applicator->keyword != "additionalProperties") make_strict(inner, path + nesting.steps());
  });
}

}  // namespace

StrictForm strict_form(const Json& schema) {
  Json root = *InNewestDraft(schema);
  try {
    if (root.is_object()) keep_known_keywords(root, "#");
    // Pydantic writes a model that refers to itself as a reference.
    if (const std::string target = plain_text(json_member(root, "$ref")); target.starts_with("#/"))
      unwrap(root, "$ref", root.value(Json::json_pointer(percent_decoded(target.substr(1))), Json()), "#");
    make_strict(root, "#");
    if (json_member(root, "type") != "object") throw Obstacle("#", "is not one object");
  } catch (const Obstacle& obstacle) {
    return {.obstacle = obstacle.what()};
  }
  StrictForm form;
  form.schema.emplace(std::move(root));
  return form;
}

}  // namespace assay
