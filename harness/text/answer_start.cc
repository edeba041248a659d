#include "harness/text/answer_start.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "harness/text/json_start.h"
#include "harness/text/schema.h"
#include "harness/text/schema_draft.h"
#include "harness/text/schema_references.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

struct JsonType {
  std::string_view name;
  std::string_view first_characters;
  std::array<std::string_view, 5> keywords;  // the usual ones that say nothing of another type
};

constexpr auto kTypes = std::to_array<JsonType>({
    {"object", "{", {"properties", "required", "additionalProperties", "patternProperties", "propertyNames"}},
    {"array", "[", {"items", "prefixItems", "minItems", "maxItems", "contains"}},
    {"string", "\"", {"pattern", "minLength", "maxLength"}},
    {"number", "-0123456789", {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}},
    {"boolean", "tf", {}},
    {"null", "n", {}},
});
static_assert(kTypes.size() == kJsonTypeCount);

std::string_view type_of(const JsonStart& start) {
  const auto begins = [&](const JsonType& type) {
    return type.first_characters.find(start.text.front()) != std::string_view::npos;
  };
  return std::ranges::find_if(kTypes, begins)->name;
}

// The items of a list; anything else is its own only item.
std::span<const Json> items_of(const Json& json) {
  if (json.is_array()) return json.get_ref<const Json::array_t&>();
  return {&json, 1};
}

// A cut object, array or number is judged by its type alone, as is a string with an escape.
bool may_become(const JsonStart& start, const Json& value) {
  if (start.is_whole) return same_value(try_parse_json(start.text).value_or(Json()), value);
  if (type_of(start) != value.type_name()) return false;
  if (!value.is_string() || start.text.find('\\') != std::string_view::npos) return true;
  return value.get_ref<const std::string&>().starts_with(start.text.substr(1));
}

enum class Untyped : char { kAllowsAnyType, kMeansItsKeywordsType };

// Says no only for a reason that no continuation could remove. The starts must outlive it.
class StartJudge {
 public:
  StartJudge(const Json& root, Untyped untyped) : root_(&root), untyped_(untyped) {}

  bool fits(const Json& part, const JsonStart& start) {
    if (part.is_boolean()) return part.get<bool>();
    if (!part.is_object() || start.text.empty()) return true;
    // References can make a small schema unfold into a huge one.
    const auto [checked, is_new] = verdicts_.try_emplace({&part, &start}, true);
    if (is_new) checked->second = judge(part, start);
    return checked->second;
  }

 private:
  bool judge(const Json& part, const JsonStart& start) {
    if (start.is_whole && stands_alone(part)) return SchemaValidator(part).accepts(start.text);
    return fits_type(part, type_of(start)) && fits_values(part, start) && fits_branches(part, start) &&
           (start.text.starts_with('{') ? fits_members(part, start) : fits_items(part, start));
  }

  static bool stands_alone(const Json& part) {
    const std::string text = dump_compact(part);
    return text.find(R"("$ref")") == std::string::npos && text.find(R"("$dynamicRef")") == std::string::npos;
  }

  bool fits_type(const Json& part, std::string_view type) const {
    if (const Json* opposite = find_member(part, "not"); opposite != nullptr && opposite->size() == 1) {
      if (const Json* types = find_member(*opposite, "type"); types != nullptr && lists_type(*types, type))
        return false;
    }
    if (const Json* types = find_member(part, "type")) {
      return lists_type(*types, type) || (type == "number" && lists_type(*types, "integer"));
    }
    if (untyped_ == Untyped::kAllowsAnyType) return true;
    const auto is_used = [&](std::string_view keyword) { return !keyword.empty() && part.contains(keyword); };
    for (const JsonType& meant : kTypes) {
      if (std::ranges::any_of(meant.keywords, is_used)) return meant.name == type;
    }
    return true;
  }

  static bool fits_values(const Json& part, const JsonStart& start) {
    const auto is_in_reach = [&](const Json& value) { return may_become(start, value); };
    const Json* only = find_member(part, "const");
    const Json* values = find_member(part, "enum");
    return (only == nullptr || is_in_reach(*only)) &&
           (values == nullptr || std::ranges::any_of(items_of(*values), is_in_reach));
  }

  bool fits_branches(const Json& part, const JsonStart& start) {
    const auto is_open = [&](const Json& branch) { return fits(branch, start); };
    if (part.contains("$ref")) {
      if (!targets_) targets_ = reference_targets(*root_);
      const auto target = targets_->find(&part);
      if (target != targets_->end() && !is_open(*target->second)) return false;
    }
    for (const std::string_view keyword : {"anyOf", "oneOf"}) {
      const Json* branches = find_member(part, keyword);
      if (branches != nullptr && std::ranges::none_of(items_of(*branches), is_open)) return false;
    }
    if (part.contains("if") && part.contains("then") && part.contains("else") && !is_open(part["then"]) &&
        !is_open(part["else"])) {
      return false;
    }
    const Json* all = find_member(part, "allOf");
    return all == nullptr || std::ranges::all_of(items_of(*all), is_open);
  }

  bool fits_members(const Json& part, const JsonStart& object) {
    static const Json kNone = Json::object();
    const Json& named = part.contains("properties") ? part["properties"] : kNone;
    const Json* others =
        part.contains("patternProperties") ? nullptr : find_member(part, "additionalProperties");
    for (std::size_t at = 0; at < object.parts.size(); at += 2) {
      const JsonStart& key = object.parts[at];
      if (!key.is_whole) {
        if (others == nullptr || *others != false) return true;
        return named.is_object() &&
               std::ranges::any_of(named.get_ref<const Json::object_t&>(), [&](const auto& property) {
                 return key.text.empty() || may_become(key, property.first);
               });
      }
      const Json* own = find_member(named, Json::parse(key.text).get<std::string>());
      const Json* rule = own != nullptr ? own : others;
      if (rule != nullptr && !fits(*rule, at + 1 < object.parts.size() ? object.parts[at + 1] : unwritten_)) {
        return false;
      }
    }
    return true;
  }

  bool fits_items(const Json& part, const JsonStart& array) {
    const Json* most = find_member(part, "maxItems");
    if (most != nullptr && most->is_number() && most->get<double>() >= 0 &&
        static_cast<double>(array.parts.size()) > most->get<double>()) {
      return false;
    }
    const Json* first = find_member(part, "prefixItems");
    const std::span<const Json> first_rules = first == nullptr ? std::span<const Json>() : items_of(*first);
    for (std::size_t at = 0; at < array.parts.size(); ++at) {
      const Json* rule = at < first_rules.size() ? &first_rules[at] : find_member(part, "items");
      if (rule != nullptr && !fits(*rule, array.parts[at])) return false;
    }
    return true;
  }

  const Json* root_;
  Untyped untyped_;
  JsonStart unwritten_;
  std::optional<ReferenceTargets> targets_;
  std::map<std::pair<const Json*, const JsonStart*>, bool> verdicts_;
};

std::vector<std::string_view> types_that_fit(const Json& written, Untyped untyped) {
  const InNewestDraft schema(written);
  std::vector<std::string_view> names;
  for (const JsonType& type : kTypes) {
    const JsonStart start{.text = type.first_characters.substr(0, 1)};
    if (StartJudge(*schema, untyped).fits(*schema, start)) names.push_back(type.name);
  }
  return names;
}

}  // namespace

std::vector<std::string_view> answer_types(const Json& schema) {
  std::vector<std::string_view> meant = types_that_fit(schema, Untyped::kMeansItsKeywordsType);
  return meant.empty() ? types_that_fit(schema, Untyped::kAllowsAnyType) : meant;
}

bool can_start_answer(const Json& schema, std::string_view start) {
  const std::optional<JsonStart> parsed = read_json_start(start);
  const InNewestDraft newest(schema);
  return parsed && StartJudge(*newest, Untyped::kAllowsAnyType).fits(*newest, *parsed);
}

}  // namespace assay
