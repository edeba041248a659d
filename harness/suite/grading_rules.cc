#include "harness/suite/grading_rules.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/object_reader.h"
#include "harness/base/strings.h"
#include "harness/table/cells.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 2> kDayOrders = {"dmy", "mdy"};

// 1.01 less 1.00 is a little over 0.01 in binary.
bool is_within(double a, double b, double tolerance) {
  // Past 2^53 two different numbers can be one double.
  if (std::max(std::abs(a), std::abs(b)) >= 0x1p53 && tolerance < 1) return false;
  const double rounding = 2 * std::numeric_limits<double>::epsilon() * std::max(std::abs(a), std::abs(b));
  return std::abs(a - b) <= tolerance + std::min(rounding, tolerance / 100);
}

LeafRule& leaves_of(GradingRule& rule) { return rule.leaves ? *rule.leaves : rule.leaves.emplace(); }

void add_word(const std::string& word, const std::string& where, GradingRule& rule) {
  if (word == "unordered") {
    rule.unordered = true;
  } else if (word == "ignore") {
    rule.ignored = true;
  } else if (word == "text") {
    leaves_of(rule).text = true;
  } else if (word == "date") {
    leaves_of(rule).date = DayOrder::kUnknown;
  } else if (word == "exact") {
    rule.leaves.emplace();
  } else if (word == "tolerance") {
    throw InputError(R"({}: a tolerance needs its size, as in {{"tolerance": 0.01}})", where);
  } else {
    throw InputError(R"({}: there is no rule "{}"{})", where, abbreviate(word, 40),
                     suggestion_or_list(word, {"text", "tolerance", "unordered", "date", "ignore", "exact"}));
  }
}

void add_rule(const Json& written, const std::string& where, GradingRule& rule) {
  if (written.is_string()) {
    add_word(written.get<std::string>(), where, rule);
    return;
  }
  if (!written.is_object() || written.empty())
    throw InputError(R"({}: a rule is a word such as "text", or {{"tolerance": 0.01}}, or a list of them)",
                     where);
  ObjectReader reader(written, where);
  if (const std::optional<double> tolerance = reader.number("tolerance")) {
    if (*tolerance < 0) reader.fail("tolerance", "a number from 0");
    leaves_of(rule).tolerance = tolerance;
  }
  if (const std::optional<std::string> order = reader.choice("date", kDayOrders))
    leaves_of(rule).date = order == "dmy" ? DayOrder::kDayFirst : DayOrder::kMonthFirst;
  reader.reject_unknown_keys();
}

GradingRule read_rule(const std::string& pointer, const Json& written, const std::string& where) {
  if (!pointer.empty() && !pointer.starts_with('/'))
    throw InputError(R"({}: a JSON pointer starts with a slash, as in "/total" or "/items/*/price")", where);
  GradingRule rule{.pointer = pointer};
  for (const std::string_view step : split(pointer, '/')) rule.steps.push_back(from_pointer_step(step));
  rule.steps.erase(rule.steps.begin());
  if (written.is_array() && !written.empty()) {
    for (const Json& each : written) add_rule(each, where, rule);
  } else {
    add_rule(written, where, rule);
  }
  if (rule.ignored && rule.steps.empty()) throw InputError("{}: that would ignore the whole answer", where);
  return rule;
}

bool names_an_item_of(const GradingRule& rule, const GradingRule& list) {
  const auto overlap = [](const std::string& a, const std::string& b) {
    return a == b || a == "*" || b == "*";
  };
  return rule.steps.size() > list.steps.size() && is_index(rule.steps[list.steps.size()]) &&
         std::equal(list.steps.begin(), list.steps.end(), rule.steps.begin(), overlap);
}

}  // namespace

std::optional<double> as_amount(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (!value.is_string()) return std::nullopt;
  const std::optional<Json> parsed = try_parse_json(value.get_ref<const std::string&>());
  return parsed && parsed->is_number() ? std::optional(parsed->get<double>()) : std::nullopt;
}

bool LeafRule::takes_as_equal(const Json& expected, const Json& given) const {
  if (same_value(expected, given)) return true;
  if (tolerance) {
    const std::optional<double> a = as_amount(expected);
    const std::optional<double> b = as_amount(given);
    if (a && b) return is_within(*a, *b, *tolerance);
  }
  if (!expected.is_string() || !given.is_string()) return false;
  const auto& a = expected.get_ref<const std::string&>();
  const auto& b = given.get_ref<const std::string&>();
  if (const auto day = date ? read_date(a, *date) : std::nullopt; day && day == read_date(b, *date))
    return true;
  return text && bare_letters(a) == bare_letters(b);
}

GradingRules read_grading_rules(const Json& object, const std::string& where) {
  if (object.size() > kMaxGradingRules)
    throw InputError("{}: there are {} rules, and the limit is {}", where, object.size(), kMaxGradingRules);
  GradingRules grading;
  grading.written = object;
  for (const auto& [pointer, written] : object.get_ref<const Json::object_t&>())
    grading.rules.push_back(
        read_rule(pointer, written, fmt::format("{}: \"{}\"", where, abbreviate(pointer, 100))));
  for (const GradingRule& list : grading.rules) {
    for (const GradingRule& rule : grading.rules) {
      if (!list.unordered || !names_an_item_of(rule, list)) continue;
      throw InputError(R"({}: "{}": the items of "{}" have no order, so write * for the index)", where,
                       rule.pointer, list.pointer);
    }
  }
  std::ranges::sort(grading.rules, {}, [](const GradingRule& rule) {
    return std::pair(-std::ranges::count(rule.steps, "*"), std::string_view(rule.pointer));
  });
  for (const GradingRule& rule : grading.rules) {
    RulePlace place(grading);
    for (const std::string& step : rule.steps) {
      if (place.is_ignored())
        throw InputError(R"({}: "{}" lies in a part that is ignored whole)", where, rule.pointer);
      place = place.inside(step);
    }
  }
  return grading;
}

RulePlace::RulePlace(const GradingRules& grading) {
  for (const GradingRule& rule : grading.rules) take(rule);
}

RulePlace RulePlace::inside(std::string_view step) const {
  RulePlace inner;
  inner.depth_ = depth_ + 1;
  inner.leaves_ = leaves_;
  for (const GradingRule* rule : deeper_) {
    if (rule->steps[depth_] == step || rule->steps[depth_] == "*") inner.take(*rule);
  }
  return inner;
}

void RulePlace::take(const GradingRule& rule) {
  if (rule.steps.size() > depth_) {
    deeper_.push_back(&rule);
    return;
  }
  leaves_ = rule.leaves.value_or(leaves_);
  is_unordered_ = is_unordered_ || rule.unordered;
  is_ignored_ = rule.ignored || (is_ignored_ && !rule.leaves);
}

}  // namespace assay
