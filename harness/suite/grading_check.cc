#include "harness/suite/grading_check.h"

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/limits.h"
#include "harness/base/strings.h"
#include "harness/text/schema_shape.h"
#include "harness/text/schema_walk.h"

namespace assay {
namespace {

using Values = std::vector<const Json*>;

void collect_at(const Json& value, std::span<const std::string> steps, Values& found) {
  if (steps.empty()) {
    if (!value.is_null()) found.push_back(&value);
  } else if (steps.front() != "*") {
    if (const Json* inner = find_child(value, steps.front())) collect_at(*inner, steps.subspan(1), found);
  } else if (value.is_structured()) {
    for (const Json& inner : value) collect_at(inner, steps.subspan(1), found);
  }
}

void collect_paths(const Json& value, const std::string& path, std::set<std::string>& paths) {
  if (!path.empty()) paths.insert(path);
  if (!value.is_structured()) return;
  for (const auto& entry : value.items())
    collect_paths(entry.value(), path + (value.is_array() ? "/*" : pointer_step(entry.key())), paths);
}

void require_in_a_schema(const Suite& suite, const GradingRule& rule, const std::string& where) {
  std::set<const Json*> seen;
  for (const Case& item : suite.cases) {
    if (seen.insert(item.schema.get()).second && SchemaShape(*item.schema).reaches(rule.steps)) return;
  }
  std::set<std::string> paths;
  for (const Case& item : suite.cases) collect_paths(item.expected, "", paths);
  throw InputError("{}: neither the schema nor an expected answer has anything there{}", where,
                   suggestion_or_list(rule.pointer, {paths.begin(), paths.end()}));
}

void check_lists(const Values& values, const std::string& where) {
  if (std::ranges::none_of(values, &Json::is_array))
    throw InputError(R"({}: "unordered" is for a list, and no expected answer has one there)", where);
  for (const Json* value : values) {
    if (value->size() <= kMaxUnorderedItems) continue;
    throw InputError("{}: an expected list has {} items, and the limit for an unordered one is {}", where,
                     value->size(), kMaxUnorderedItems);
  }
}

void check_dates(const Json& value, const RulePlace& rules, const std::string& where) {
  if (rules.is_ignored()) return;
  if (value.is_structured()) {
    for (const auto& entry : value.items()) check_dates(entry.value(), rules.inside(entry.key()), where);
  }
  if (!value.is_string() || rules.leaves().date != DayOrder::kUnknown) return;
  const auto& text = value.get_ref<const std::string&>();
  if (read_date(text, DayOrder::kUnknown) || !read_date(text, DayOrder::kDayFirst)) return;
  throw InputError(
      R"({}: the expected "{}" could be two days; write the rule as {{"date": "dmy"}} or {{"date": "mdy"}})",
      where, text);
}

void check_leaves(const LeafRule& rule, const Values& values, const std::string& where) {
  const auto is_served = [&](const Json* value) {
    return value->is_structured() || (rule.text && value->is_string()) ||
           (rule.tolerance && as_amount(*value)) ||
           (rule.date && value->is_string() && read_date(plain_text(*value), *rule.date));
  };
  if ((!rule.text && !rule.tolerance && !rule.date) || std::ranges::any_of(values, is_served)) return;
  throw InputError("{}: the rule applies to none of the values that are expected there, such as {}", where,
                   abbreviate(dump_compact(*values.front()), 60));
}

}  // namespace

void check_grading(const Suite& suite, const std::string& where) {
  if (suite.grading.rules.empty()) return;
  const RulePlace answer(suite.grading);
  for (const Case& item : suite.cases) check_dates(item.expected, answer, where);
  for (const GradingRule& rule : suite.grading.rules) {
    const std::string place = fmt::format("{}: \"{}\"", where, abbreviate(rule.pointer, 100));
    Values values;
    for (const Case& item : suite.cases) collect_at(item.expected, rule.steps, values);
    if (values.empty()) {
      require_in_a_schema(suite, rule, place);
      continue;
    }
    if (rule.unordered) check_lists(values, place);
    if (rule.leaves) check_leaves(*rule.leaves, values, place);
  }
}

}  // namespace assay
