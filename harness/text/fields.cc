#include "harness/text/fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/text/allowed_values.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_shape.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

void check_type(const SchemaNode& type) {
  if (!lists_type(*type.json, "object")) {
    type.refuse("the answer must be an object; put this schema under one of its \"properties\"");
  }
}

// The part that has the properties: `node`, or what it refers to.
SchemaNode find_object(const Json& root, SchemaNode node) {
  std::unordered_set<const Json*> seen;
  while (node.json->is_object()) {
    if (!seen.insert(node.json).second) node.refuse("its \"$ref\" leads back to itself");
    if (const auto type = node.find("type")) check_type(*type);

    const bool has_properties = node.json->contains("properties");
    std::optional<SchemaNode> next;
    for (const auto& [keyword, value] : node.json->get_ref<const Json::object_t&>()) {
      if (keyword == "type" || !restricts_instances(keyword)) continue;
      const bool is_about_properties = keyword == "properties" || keyword == "required" ||
                                       keyword == "additionalProperties" ||
                                       keyword == "unevaluatedProperties";
      if (is_about_properties && has_properties) continue;
      if (is_about_properties) node.refuse("it has no \"properties\"; add at least one");
      if ((keyword != "$ref" && keyword != "allOf") || has_properties || next) {
        node.child(keyword, value)
            .refuse("each field is chosen by itself, so no rule may span the object; remove this one");
      }
      next = follow_link(root, keyword, node.child(keyword, value));
    }
    if (!next) break;
    node = std::move(*next);
  }
  return node;
}

void check_required(const SchemaNode& object, const SchemaNode& properties) {
  const std::optional<SchemaNode> required = object.find("required");
  if (!required) return;
  std::set<std::string_view> unmatched;
  for (const Json& name : *required->json) unmatched.insert(name.get_ref<const std::string&>());
  for (const auto& member : properties.json->get_ref<const Json::object_t&>()) unmatched.erase(member.first);
  if (!unmatched.empty()) {
    required->refuse(fmt::format(R"("{}" is not among the "properties"; add it there)", *unmatched.begin()));
  }
}

// The only keyword of `node` that restricts anything; "" if there are more, or none.
std::string only_rule(const SchemaNode& node) {
  std::vector<std::string> rules;
  for (const auto& member : node.json->items()) {
    if (node.json->is_object() && restricts_instances(member.key())) rules.push_back(member.key());
  }
  return rules.size() == 1 ? rules.front() : "";
}

bool lists_null(const Json& schema) { return lists_type(json_member(schema, "type"), "null"); }

struct NestedObject {
  SchemaNode node;
  bool may_be_null = false;
};

// Pydantic and Zod make an object nullable by an anyOf of it and null.
std::optional<NestedObject> nested_object(const Json& root, SchemaNode node) {
  bool may_be_null = false;
  for (std::size_t links = 0; links < kMaxSchemaChain && !node.json->contains("$id"); ++links) {
    if (node.json->contains("properties")) return NestedObject{node, may_be_null || lists_null(*node.json)};
    const std::string rule = only_rule(node);
    if (rule.empty()) break;
    const SchemaNode link = node.child(rule, node.json->at(rule));
    if (rule == "$ref" || rule == "allOf") {
      node = follow_link(root, rule, link);
      continue;
    }
    if (rule != "anyOf" || link.json->size() != 2) break;
    const auto branch = [&](std::size_t index) {
      return link.child(std::to_string(index), link.json->at(index));
    };
    const auto is_null = [&](std::size_t index) {
      return only_rule(branch(index)) == "type" && branch(index).json->at("type") == "null";
    };
    if (is_null(0) == is_null(1)) break;
    may_be_null = true;
    node = branch(is_null(0) ? 1 : 0);
  }
  return std::nullopt;
}

class FieldLister {
 public:
  FieldLister(const Json& root, bool takes_objects) : root_(&root), takes_objects_(takes_objects) {}

  std::vector<Field> list() && {
    add_object({root_, "#"});
    return std::move(fields_);
  }

 private:
  void add_object(const SchemaNode& node) {
    const SchemaNode object = find_object(*root_, node);
    const std::optional<SchemaNode> properties = object.find("properties");
    if (!properties || properties->json->empty()) object.refuse("it has no \"properties\"; add at least one");
    properties_ += properties->json->size();
    if (properties_ > kMaxFields) {
      properties->refuse(fmt::format("it has {} fields, and the limit is {}", properties_, kMaxFields));
    }
    if (std::ranges::count(open_, object.json) > 0) node.refuse("it holds itself, so its fields have no end");
    if (open_.size() >= kMaxSchemaChain)
      node.refuse(fmt::format("it lies inside {} objects, the limit", kMaxSchemaChain));
    check_required(object, *properties);

    open_.push_back(object.json);
    for (const auto& [name, property] : properties->json->get_ref<const Json::object_t&>()) {
      path_.push_back(name);
      add_property(properties->child(name, property));
      path_.pop_back();
    }
    open_.pop_back();
  }

  void add_property(const SchemaNode& node) {
    const std::optional<NestedObject> nested = takes_objects_ ? nested_object(*root_, node) : std::nullopt;
    if (!nested) {
      add_field(node, allowed_values(*root_, node, steps_));
      return;
    }
    if (nested->may_be_null) add_field(node, {Json::object(), Json()});
    add_object(nested->node);
  }

  void add_field(const SchemaNode& node, std::vector<Json> values) {
    options_ += values.size();
    if (options_ > kMaxOptions) {
      node.refuse(fmt::format("with this one the fields have more than {} options, the limit", kMaxOptions));
    }
    fields_.push_back({fmt::to_string(fmt::join(path_, ".")), std::move(values), path_});
    if (!names_.insert(fields_.back().name).second) {
      node.refuse(fmt::format(R"(two fields would be called "{}"; rename one)", fields_.back().name));
    }
  }

  const Json* root_;
  bool takes_objects_;
  std::vector<const Json*> open_;
  std::vector<std::string> path_;
  std::vector<Field> fields_;
  std::unordered_set<std::string> names_;
  std::size_t properties_ = 0;
  std::size_t steps_ = 0;
  std::size_t options_ = 0;
};

}  // namespace

const Json* find_value(const Json& answer, const Field& field) {
  const Json* value = &answer;
  for (const std::string& key : field.path) value = value == nullptr ? nullptr : find_member(*value, key);
  return value;
}

std::vector<Field> scorable_fields(const Json& schema) {
  return FieldLister(*InNewestDraft(schema), true).list();
}

std::vector<Field> flat_fields(const Json& schema) {
  return FieldLister(*InNewestDraft(schema), false).list();
}

std::vector<Field> closed_fields(const Json& schema) {
  try {
    return flat_fields(schema);
  } catch (const InputError&) {
    return {};
  }
}

std::vector<Field> member_fields(const Json& schema) {
  std::vector<Field> fields = closed_fields(schema);
  if (!fields.empty()) return fields;
  const InNewestDraft newest(schema);
  std::size_t steps = 0;
  for (const std::string& name : SchemaShape(schema).property_names()) {
    Field& field = fields.emplace_back(Field{name});
    try {
      if (const Json* property = find_member(json_member(*newest, "properties"), name))
        field.values = allowed_values(*newest, {property, "#"}, steps);
    } catch (const InputError&) {
      continue;
    }
  }
  return fields;
}

std::string answer_with(std::span<const Field> fields, std::span<const Json* const> values) {
  Json answer = Json::object();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Json* place = &answer;
    for (const std::string& key : fields[i].path) {
      if (place->is_null()) break;
      // A key that comes again is the object's last, so none needs a search.
      auto& members = place->get_ref<Json::object_t&>();
      if (members.empty() || members.back().first != key) members.emplace_back(key, Json::object());
      place = &members.back().second;
    }
    if (!place->is_null()) *place = *values[i];
  }
  return dump_indented(answer);
}

}  // namespace assay
