#include "harness/text/grammar_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>

#include "harness/text/schema_walk.h"

namespace assay {
namespace {

constexpr const char* kLooseSpace = R"([ \t]{1,4}|\r?\n[ \t]{0,40})";
constexpr std::array<const char*, 2> kDefinitions = {"$defs", "definitions"};
// Both end the descent into a schema that refers to itself.
constexpr std::size_t kDeepestIndent = 8;
constexpr int kMostLinks = 8;

bool restricts_only_by(const Json& schema, std::initializer_list<std::string_view> keywords) {
  if (!schema.is_object()) return false;
  return std::ranges::none_of(schema.get_ref<const Json::object_t&>(), [&](const auto& entry) {
    const std::string& key = entry.first;
    return (restricts_instances(key) || key == "format") &&
           std::ranges::find(keywords, key) == keywords.end();
  });
}

// Whether every part means the same once it stands alone with the root's definitions.
bool can_be_taken_apart(const Json& json, bool is_root) {
  if (!json.is_structured()) return true;
  if (!is_root && json.contains("$id")) return false;
  if (const Json& link = json_member(json, "$ref"); link.is_string()) {
    const std::string_view target = link.get_ref<const std::string&>();
    if (!target.starts_with("#/$defs/") && !target.starts_with("#/definitions/")) return false;
  }
  return std::ranges::all_of(json, [](const Json& inner) { return can_be_taken_apart(inner, false); });
}

bool is_record(const Json& schema) {
  const Json& properties = json_member(schema, "properties");
  const Json& required = json_member(schema, "required");
  const Json& others = json_member(schema, "additionalProperties");
  if (!restricts_only_by(schema, {"type", "properties", "required", "additionalProperties"}) ||
      json_member(schema, "type") != "object" || !(others.is_null() || others == false) ||
      !properties.is_object() || !required.is_array() || required.empty() ||
      required.size() != properties.size()) {
    return false;
  }
  return std::ranges::all_of(required, [&](const Json& name) {
    return name.is_string() && properties.contains(name.get_ref<const std::string&>());
  });
}

bool is_list(const Json& schema) {
  const Json& least = json_member(schema, "minItems");
  const Json& most = json_member(schema, "maxItems");
  return restricts_only_by(schema, {"type", "items", "minItems", "maxItems"}) &&
         json_member(schema, "type") == "array" && json_member(schema, "items").is_object() &&
         (least.is_null() || (least.is_number_integer() && least >= 0)) &&
         (most.is_null() || (most.is_number_integer() && most > 0 && (least.is_null() || least <= most)));
}

// Whether no instance is an object or an array, as far as a glance can tell.
bool is_scalar(const Json& schema) {
  const auto all = [](const Json& list, auto test) {
    return list.is_array() && std::ranges::all_of(list, test);
  };
  const auto is_scalar_type = [](const Json& type) {
    return type.is_string() && type != "object" && type != "array";
  };
  return is_scalar_type(json_member(schema, "type")) || all(json_member(schema, "type"), is_scalar_type) ||
         all(json_member(schema, "enum"), [](const Json& value) { return value.is_primitive(); }) ||
         (schema.contains("const") && schema["const"].is_primitive()) ||
         all(json_member(schema, "anyOf"), is_scalar);
}

std::string embedded(Json schema) {
  if (schema.is_boolean()) schema = {{"allOf", Json::array({schema})}};
  if (schema.is_object()) {
    // Under an older draft, llguidance would pass over the keywords that came later.
    schema.erase("$schema");
    schema["x-guidance"] =
        is_scalar(schema) ? Json{{"whitespace_flexible", false}} : Json{{"whitespace_pattern", kLooseSpace}};
  }
  return "%json " + dump_compact(schema);
}

std::string literal(const std::string& text) { return Json(text).dump(-1, ' ', true); }
std::string new_line(std::size_t depth) { return "\n" + std::string(2 * depth, ' '); }

class IndentedGrammar {
 public:
  explicit IndentedGrammar(const Json& root) : root_(&root) {
    const std::string start = rule_for(root, 0);
    text_ += fmt::format("start: {}\n", start);
  }

  const std::string& text() const { return text_; }

 private:
  const Json& followed(const Json& schema) const {
    const Json* current = &schema;
    for (int links = 0; links < kMostLinks && restricts_only_by(*current, {"$ref"}); ++links) {
      const Json& link = json_member(*current, "$ref");
      if (!link.is_string()) break;
      const std::string_view target = link.get_ref<const std::string&>();
      const std::size_t slash = target.find('/', 2);
      const std::string_view name = target.substr(slash + 1);
      const Json& found = json_member(json_member(*root_, target.substr(2, slash - 2)), name);
      if (found.is_null() || name.find_first_of("/~%") != std::string_view::npos) break;
      current = &found;
    }
    return *current;
  }

  std::string rule_for(const Json& part, std::size_t depth) {
    const Json& schema = followed(part);
    std::string& name = names_by_place_[{&schema, depth}];
    if (!name.empty()) return name;
    std::string body;
    if (depth < kDeepestIndent && is_record(schema)) {
      body = record(schema, depth);
    } else if (depth < kDeepestIndent && is_list(schema)) {
      body = list(schema, depth);
    } else {
      body = embedded(standalone_schema(*root_, schema));
    }
    const auto [named, is_new] =
        names_by_body_.try_emplace(body, fmt::format("part{}", names_by_body_.size()));
    if (is_new) text_ += fmt::format("{}: {}\n", named->second, body);
    name = named->second;
    return name;
  }

  std::string record(const Json& schema, std::size_t depth) {
    std::string body;
    for (const auto& property : schema["properties"].items()) {
      const std::string key = fmt::format("{}{}{}: ", body.empty() ? '{' : ',', new_line(depth + 1),
                                          dump_compact(property.key()));
      body += fmt::format("{} {} ", literal(key), rule_for(property.value(), depth + 1));
    }
    return body + literal(new_line(depth) + "}");
  }

  std::string list(const Json& schema, std::size_t depth) {
    const auto bound = [&](const char* key) {
      return json_member(schema, key).is_null() ? 0 : schema[key].get<std::int64_t>();
    };
    const std::int64_t least = bound("minItems");
    const std::int64_t most = bound("maxItems");
    const std::string item = rule_for(schema["items"], depth + 1);
    std::string more;
    if (most != 1) {
      more = fmt::format("({} {}){{{},{}}} ", literal("," + new_line(depth + 1)), item,
                         std::max<std::int64_t>(least - 1, 0), most == 0 ? "" : std::to_string(most - 1));
    }
    return fmt::format("{}{} {} {}{}", least == 0 ? R"("[]" | )" : "", literal("[" + new_line(depth + 1)),
                       item, more, literal(new_line(depth) + "]"));
  }

  const Json* root_;
  std::string text_;
  std::map<std::pair<const Json*, std::size_t>, std::string> names_by_place_;
  std::map<std::string, std::string> names_by_body_;
};

}  // namespace

std::string loose_grammar(const Json& schema) { return fmt::format("start: {}\n", embedded(schema)); }

std::optional<std::string> indented_grammar(const Json& schema) {
  if (!can_be_taken_apart(schema, true)) return std::nullopt;
  return IndentedGrammar(schema).text();
}

Json standalone_schema(const Json& root, const Json& part) {
  Json schema = part;
  if (!schema.is_object() || dump_compact(schema).find(R"("$ref")") == std::string::npos) return schema;
  for (const char* key : kDefinitions) {
    schema.erase(key);
    if (root.contains(key)) schema[key] = root[key];
  }
  return schema;
}

}  // namespace assay
