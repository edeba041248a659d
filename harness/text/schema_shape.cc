#include "harness/text/schema_shape.h"

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "harness/base/add_once.h"
#include "harness/base/errors.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_references.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

using Parts = std::vector<const Json*>;

// For one value. References can make a small schema unfold into a huge one.
constexpr std::size_t kMostPartsVisited = 10'000;

// Each holds those before it.
enum class Suits : char { kNot, kInType, kInConstants, kInRequired, kInMembers };

bool is_among(const Json& list, const Json& value) {
  return list.is_array() &&
         std::ranges::any_of(list, [&](const Json& item) { return same_value(item, value); });
}

bool is_listed(const Json& part, const Json& value) {
  const Json* only = find_member(part, "const");
  return (only == nullptr || same_value(*only, value)) &&
         (!part.contains("enum") || is_among(part["enum"], value));
}

bool allows_at_a_glance(const Json& part, const Json& value) {
  if (part.is_boolean()) return part.get<bool>();
  if (const Json* types = find_member(part, "type")) {
    if (!lists_type(*types, value.type_name()) && !(value.is_number() && lists_type(*types, "integer")))
      return false;
  }
  return is_listed(part, value);
}

// Enough to tell the models of a union apart.
Suits judge_alone(const Json& part, const Json& value) {
  if (!allows_at_a_glance(part, value)) return Suits::kNot;
  if (!value.is_object() || !part.contains("properties")) return Suits::kInMembers;
  Suits suits = Suits::kInMembers;
  for (const auto& [name, member] : value.get_ref<const Json::object_t&>()) {
    const Json* property = find_member(part["properties"], name);
    if (property == nullptr) suits = Suits::kInRequired;
    if (property != nullptr && !member.is_null() && !is_listed(*property, member)) return Suits::kInType;
  }
  const auto is_present = [&](const Json& name) { return value.contains(plain_text(name)); };
  return std::ranges::all_of(json_member(part, "required"), is_present) ? suits : Suits::kInConstants;
}

bool is_required(const Parts& parts, const std::string& name) {
  const Json wanted = name;
  return std::ranges::any_of(
      parts, [&](const Json* part) { return is_among(json_member(*part, "required"), wanted); });
}

bool has_optional_property(const Json& part) {
  const Json& properties = json_member(part, "properties");
  const Json& required = json_member(part, "required");
  const auto is_property = [&](const Json& name) { return properties.contains(plain_text(name)); };
  bool found = properties.is_object() &&
               std::cmp_less(std::ranges::count_if(required, is_property), properties.size());
  for_each_subschema(part, [&](const Json& inner, const Nesting& /*nesting*/) {
    found = found || has_optional_property(inner);
  });
  return found;
}

// The parts for the member or item `step` of a value that `parts` apply to.
Parts inner_parts(const Parts& parts, const std::string& step, bool is_item) {
  Parts inner;
  for (const Json* part : parts) {
    const Json* own = find_child(json_member(*part, is_item ? "prefixItems" : "properties"), step);
    if (own == nullptr) own = find_member(*part, is_item ? "items" : "additionalProperties");
    if (own != nullptr) inner.push_back(own);
  }
  return inner;
}

}  // namespace

class SchemaShape::Walker {
 public:
  explicit Walker(const Json& schema) : root_(schema), has_optional_(has_optional_property(*root_)) {
    try {
      targets_ = reference_targets(*root_);
    } catch (const InputError&) {
      targets_.clear();  // a run refuses this schema, and says why
    }
  }

  bool has_optional() const { return has_optional_; }
  Parts root() const { return {&*root_}; }

  // `starts` and all that they lead to for `value`. Without a value, every branch is taken.
  Parts unfolded(const Parts& starts, const Json* value) const {
    Parts parts;
    std::size_t visited = 0;
    for (const Json* start : starts) unfold(*start, value, parts, visited);
    return parts;
  }

  // Within a default, only plain defaults are added: that of a tree could go on for ever.
  void fill(Json& value, const Parts& starts, bool in_default) const {
    if (!value.is_structured() || starts.empty()) return;
    const Parts parts = unfolded(starts, &value);
    for (const auto& entry : value.items())
      fill(entry.value(), inner_parts(parts, entry.key(), value.is_array()), in_default);
    if (!value.is_object()) return;
    for (const std::string& name : names_in(parts)) {
      if (value.contains(name) || is_required(parts, name)) continue;
      const Parts own = inner_parts(parts, name, false);
      Json fallback = default_of(own);
      if (in_default && fallback.is_structured()) continue;
      fill(fallback, own, true);
      value[name] = std::move(fallback);
    }
  }

  void omit_nulls(Json& value, const Parts& starts) const {
    if (!value.is_structured() || starts.empty()) return;
    const Parts parts = unfolded(starts, &value);
    std::vector<std::string> strays;
    for (const auto& entry : value.items()) {
      const Parts own = inner_parts(parts, entry.key(), value.is_array());
      omit_nulls(entry.value(), own);
      if (value.is_object() && entry.value().is_null() && !is_required(parts, entry.key()) &&
          !allows_null(own))
        strays.push_back(entry.key());
    }
    for (const std::string& name : strays) value.erase(name);
  }

  static std::vector<std::string> names_in(const Parts& parts) {
    std::vector<std::string> names;
    for (const Json* part : parts) {
      const Json& properties = json_member(*part, "properties");
      if (!properties.is_object()) continue;
      const bool is_first = names.empty();
      for (const auto& member : properties.get_ref<const Json::object_t&>()) {
        if (is_first) names.push_back(member.first);
        if (!is_first) add_once(names, member.first);
      }
    }
    return names;
  }

 private:
  Suits unfold(const Json& part, const Json* value, Parts& parts, std::size_t& visited) const {
    if (++visited > kMostPartsVisited) return Suits::kNot;
    parts.push_back(&part);
    Suits suits = value == nullptr ? Suits::kInMembers : judge_alone(part, *value);
    if (const auto target = targets_.find(&part); target != targets_.end())
      suits = std::min(suits, unfold(*target->second, value, parts, visited));
    for (const Json& inner : json_member(part, "allOf"))
      suits = std::min(suits, unfold(inner, value, parts, visited));
    for (const char* keyword : {"anyOf", "oneOf"}) {
      if (const Json* branches = find_member(part, keyword))
        suits = std::min(suits, unfold_choice(*branches, value, parts, visited));
    }
    return suits;
  }

  Suits unfold_choice(const Json& branches, const Json* value, Parts& parts, std::size_t& visited) const {
    Suits best = Suits::kNot;
    Parts chosen;
    for (const Json& branch : branches) {
      Parts own;
      const Suits suits = unfold(branch, value, value == nullptr ? parts : own, visited);
      if (suits <= best) continue;
      best = suits;
      chosen = std::move(own);
    }
    parts.insert(parts.end(), chosen.begin(), chosen.end());
    return best;
  }

  // Pydantic exports no default for `default_factory=list`, and null is none for what may only be a list.
  Json default_of(const Parts& starts) const {
    const Parts parts = unfolded(starts, nullptr);
    for (const Json* part : parts) {
      if (const Json* given = find_member(*part, "default")) return *given;
    }
    if (parts.size() == 1 && json_member(*parts.front(), "type") == "array") return Json::array();
    const bool is_map = parts.size() == 1 && json_member(*parts.front(), "type") == "object" &&
                        !parts.front()->contains("properties");
    return is_map ? Json::object() : Json();
  }

  bool allows_null(const Parts& starts) const {
    const Json null;
    Parts parts;
    std::size_t visited = 0;
    return std::ranges::none_of(
        starts, [&](const Json* start) { return unfold(*start, &null, parts, visited) == Suits::kNot; });
  }

  InNewestDraft root_;
  bool has_optional_;
  ReferenceTargets targets_;
};

SchemaShape::SchemaShape(const Json& schema) : walker_(std::make_shared<const Walker>(schema)) {}

bool SchemaShape::has_optional() const { return walker_->has_optional(); }

std::vector<std::string> SchemaShape::property_names() const {
  return Walker::names_in(walker_->unfolded(walker_->root(), nullptr));
}

bool SchemaShape::reaches(std::span<const std::string> steps) const {
  Parts starts = walker_->root();
  for (const std::string& step : steps) {
    const Parts parts = walker_->unfolded(starts, nullptr);
    starts = inner_parts(parts, step, false);
    if (step == "*" || is_index(step)) {
      for (const Json* item : inner_parts(parts, step == "*" ? "0" : step, true)) starts.push_back(item);
    }
    std::erase_if(starts, [](const Json* part) { return *part == false; });
  }
  return !starts.empty();
}

void SchemaShape::fill_omitted(Json& value) const {
  if (has_optional()) walker_->fill(value, walker_->root(), false);
}

void SchemaShape::omit_stray_nulls(Json& value) const {
  if (has_optional()) walker_->omit_nulls(value, walker_->root());
}

}  // namespace assay
