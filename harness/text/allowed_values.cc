#include "harness/text/allowed_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/text/schema.h"

namespace assay {
namespace {

using Wide = __int128;  // holds every bound, and the distance between two
constexpr Wide kUnbounded = static_cast<Wide>(1) << 100;

// What the keywords that were read so far ask of a value.
struct Rules {
  std::optional<std::vector<std::string>> types;
  std::optional<std::vector<Json>> listed;
  Wide least = -kUnbounded;  // of an integer
  Wide most = kUnbounded;
  Wide step = 1;
  std::vector<Json> checks;  // one-keyword schemas, left to the validator so that the grader agrees
  bool has_multiple = false;
};

bool is_whole(const Json& value) {
  return value.is_number_integer() ||
         (value.is_number_float() && std::floor(value.get<double>()) == value.get<double>());
}

Wide rounded(const Json& number, bool up) {
  if (number.is_number_unsigned()) return number.get<std::uint64_t>();
  if (number.is_number_integer()) return number.get<std::int64_t>();
  const auto limit = static_cast<double>(kUnbounded);
  const double value = std::clamp(number.get<double>(), -limit, limit);
  return static_cast<Wide>(up ? std::ceil(value) : std::floor(value));
}

// The same for equal scalars, such as 1 and 1.0.
std::string identity(const Json& value) {
  if (value.is_string()) return '"' + value.get_ref<const std::string&>();
  if (value.is_number_float() && is_whole(value)) return fmt::format("{:.0f}", value.get<double>() + 0.0);
  return dump_compact(value);
}

bool has_type(const Json& value, const std::string& type) {
  return type == "integer" ? is_whole(value) : type == value.type_name();
}

void keep_types(const Json& keyword, Rules& rules) {
  using Names = std::vector<std::string>;
  Names names = keyword.is_array() ? keyword.get<Names>() : Names{keyword.get<std::string>()};
  if (rules.types) {
    const auto is_numeric = [](const std::string& type) { return type == "integer" || type == "number"; };
    Names shared;
    for (const std::string& earlier : *rules.types) {
      for (const std::string& name : names) {
        if (earlier == name) shared.push_back(name);
        if (earlier != name && is_numeric(earlier) && is_numeric(name)) shared.emplace_back("integer");
      }
    }
    names = std::move(shared);
  }
  std::unordered_set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  rules.types = std::move(names);
}

void keep_listed(std::vector<Json> values, Rules& rules) {
  std::unordered_set<std::string> allowed;
  allowed.reserve(values.size());
  std::erase_if(values, [&](const Json& value) { return !allowed.insert(identity(value)).second; });
  if (rules.listed) {
    std::erase_if(*rules.listed, [&](const Json& value) { return !allowed.contains(identity(value)); });
  } else {
    rules.listed = std::move(values);
  }
}

// Returns whether `keyword` is one that limits a number or a string.
bool read_limit(const std::string& keyword, const Json& limit, Rules& rules) {
  if (keyword == "minimum") {
    rules.least = std::max(rules.least, rounded(limit, true));
  } else if (keyword == "exclusiveMinimum") {
    rules.least = std::max(rules.least, rounded(limit, false) + 1);
  } else if (keyword == "maximum") {
    rules.most = std::min(rules.most, rounded(limit, false));
  } else if (keyword == "exclusiveMaximum") {
    rules.most = std::min(rules.most, rounded(limit, true) - 1);
  } else if (keyword == "multipleOf") {
    if (is_whole(limit)) rules.step = std::max(rules.step, rounded(limit, false));
    rules.has_multiple = true;
  } else if (keyword != "minLength" && keyword != "maxLength" && keyword != "pattern") {
    return false;
  }
  rules.checks.push_back(Json::object({{keyword, limit}}));
  return true;
}

void append_integers(const Rules& rules, const SchemaNode& node, std::vector<Json>& values) {
  if (rules.least > rules.most) return;
  if (rules.least < std::numeric_limits<std::int64_t>::min() ||
      rules.most > std::numeric_limits<std::int64_t>::max()) {
    node.refuse(R"(an integer needs a "minimum" and a "maximum" that fit in 64 bits, or an "enum")");
  }
  Wide first = rules.least - (rules.least % rules.step);
  if (first < rules.least) first += rules.step;
  if (const Wide count = ((rules.most - first) / rules.step) + 1; count > kMaxIntegerValues) {
    node.refuse(
        fmt::format("the range holds {} integers and the limit is {}; narrow it", count, kMaxIntegerValues));
  }
  for (Wide value = first; value <= rules.most; value += rules.step) {
    values.emplace_back(static_cast<std::int64_t>(value));
  }
}

std::vector<Json> values_of_types(const Rules& rules, const SchemaNode& node) {
  if (!rules.types) node.refuse("it allows any value; give it an \"enum\", or the type boolean");
  std::vector<Json> values;
  for (const std::string& type : *rules.types) {
    if (type == "boolean") {
      values.emplace_back(true);
      values.emplace_back(false);
    } else if (type == "null") {
      values.emplace_back(nullptr);
    } else if (type == "integer") {
      append_integers(rules, node, values);
    } else if (type == "string" || type == "number") {
      node.refuse(fmt::format("it allows any {}; list its values in an \"enum\"", type));
    } else {
      node.refuse(fmt::format("an {} is not a single choice; make a property of each of its parts", type));
    }
  }
  return values;
}

SchemaValidator compile_checks(const Rules& rules, const SchemaNode& node) {
  try {
    return SchemaValidator(Json::object({{"allOf", rules.checks}}));
  } catch (const InputError&) {
    node.refuse("its \"pattern\" cannot be read as a regular expression");
  }
}

std::vector<Json> list_values(Rules rules, const SchemaNode& node) {
  const bool was_listed = rules.listed.has_value();
  std::vector<Json> values = rules.listed ? std::move(*rules.listed) : values_of_types(rules, node);
  if (was_listed && rules.types) {
    std::erase_if(values, [&](const Json& value) {
      return std::ranges::none_of(*rules.types, [&](const auto& type) { return has_type(value, type); });
    });
  }
  if (rules.has_multiple || (was_listed && !rules.checks.empty())) {
    const SchemaValidator validator = compile_checks(rules, node);
    std::erase_if(values, [&](const Json& value) { return !validator.accepts(dump_compact(value)); });
  }
  return values;
}

class RuleReader {
 public:
  RuleReader(const Json& root, std::size_t& steps) : root_(&root), steps_(&steps) {}

  std::vector<Json> values(const SchemaNode& node, Rules rules) {
    take_steps(rules.checks.size() + (rules.listed ? rules.listed->size() : 0), node);  // they were copied
    read(node, rules);
    std::vector<Json> found = list_values(std::move(rules), node);
    take_steps(found.size(), node);
    return found;
  }

 private:
  void take_steps(std::size_t count, const SchemaNode& node) {
    *steps_ += count;
    if (*steps_ <= kMaxUnfoldingSteps) return;
    node.refuse(fmt::format("with this the schema unfolds into more than {} parts and values, the limit",
                            kMaxUnfoldingSteps));
  }

  void read(const SchemaNode& node, Rules& rules) {
    if (std::ranges::find(open_, node.json) != open_.end()) node.refuse("its \"$ref\" leads back to itself");
    if (open_.size() >= kMaxSchemaChain || ++parts_ > kMaxPartsOfAField) {
      node.refuse("it has too many nested parts; list its values in one \"enum\"");
    }
    take_steps(1, node);
    if (node.json->is_boolean() && !node.json->get<bool>()) rules.listed.emplace();
    if (!node.json->is_object()) return;

    open_.push_back(node.json);
    for (const auto& [keyword, value] : node.json->get_ref<const Json::object_t&>()) {
      if (keyword == "$id" || restricts_instances(keyword)) read_keyword(node, keyword, value, rules);
    }
    // Last, so that each branch knows what the keywords beside it ask.
    if (const auto branches = node.find("anyOf")) read_branches(*branches, false, rules);
    if (const auto branches = node.find("oneOf")) read_branches(*branches, true, rules);
    open_.pop_back();
  }

  void read_keyword(const SchemaNode& node, const std::string& keyword, const Json& value, Rules& rules) {
    if (keyword == "anyOf" || keyword == "oneOf" || read_limit(keyword, value, rules)) return;
    if (keyword == "type") {
      keep_types(value, rules);
    } else if (keyword == "enum" || keyword == "const") {
      take_steps(value.size(), node);
      std::vector<Json> listed = keyword == "enum" ? value.get<Json::array_t>() : Json::array_t(1, value);
      if (std::ranges::any_of(listed, &Json::is_structured)) {
        node.child(keyword, value).refuse("its values must be strings, numbers, booleans or null");
      }
      keep_listed(std::move(listed), rules);
    } else if (keyword == "$ref" || keyword == "allOf") {
      read(follow_link(*root_, keyword, node.child(keyword, value)), rules);
    } else {
      node.child(keyword, value)
          .refuse(R"(a property must be a boolean, an "enum" of scalars, a "const" or an integer range)");
    }
  }

  void read_branches(const SchemaNode& branches, bool exactly_one, Rules& rules) {
    std::vector<Json> all;
    std::unordered_map<std::string, int> matches;
    for (std::size_t i = 0; i < branches.json->size(); ++i) {
      for (Json& value : values(branches.child(std::to_string(i), (*branches.json)[i]), rules)) {
        if (++matches[identity(value)] == 1) all.push_back(std::move(value));
      }
    }
    if (exactly_one) std::erase_if(all, [&](const Json& value) { return matches[identity(value)] > 1; });
    keep_listed(std::move(all), rules);
  }

  const Json* root_;
  std::size_t* steps_;
  std::vector<const Json*> open_;
  std::size_t parts_ = 0;
};

}  // namespace

std::vector<Json> allowed_values(const Json& root, const SchemaNode& property, std::size_t& steps) {
  std::vector<Json> values = RuleReader(root, steps).values(property, {});
  if (values.empty()) property.refuse("no value satisfies it; allow at least one");
  return values;
}

}  // namespace assay
