// A suite's "grading" key, which docs/suite-file.md describes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/suite/dates.h"

namespace assay {

// The ways in which two values that are not the same may still be equal.
struct LeafRule {
  bool text = false;
  std::optional<double> tolerance;
  std::optional<DayOrder> date;

  bool takes_as_equal(const Json& expected, const Json& given) const;
};

struct GradingRule {
  std::string pointer;
  std::vector<std::string> steps;  // "*" is any index or key
  std::optional<LeafRule> leaves;  // for all at or below the pointer
  bool unordered = false;
  bool ignored = false;
};

struct GradingRules {
  Json written = Json::object();
  std::vector<GradingRule> rules;  // of those with equally many steps, the most general first
};

// Throws an InputError that starts with `where`.
GradingRules read_grading_rules(const Json& object, const std::string& where);

// A place in an answer, with the rules that hold there. They must outlive it.
class RulePlace {
 public:
  // The whole answer.
  explicit RulePlace(const GradingRules& grading);

  RulePlace inside(std::string_view step) const;

  const LeafRule& leaves() const { return leaves_; }
  bool is_unordered() const { return is_unordered_; }
  bool is_ignored() const { return is_ignored_; }

 private:
  RulePlace() = default;
  void take(const GradingRule& rule);

  std::vector<const GradingRule*> deeper_;
  std::size_t depth_ = 0;
  LeafRule leaves_;
  bool is_unordered_ = false;
  bool is_ignored_ = false;
};

// A number, or a string that is one, as Pydantic writes a Decimal.
std::optional<double> as_amount(const Json& value);

}  // namespace assay
