#include "harness/analysis/case_change.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "harness/analysis/partial_credit.h"

namespace assay {
namespace {

// Null if there is no such member.
const Json* member_of(const std::optional<Json>& answer, const std::string& name) {
  return answer ? find_member(*answer, name) : nullptr;
}

// The scored field at which two values of a member first part: itself, or one inside it.
std::string parting_field(std::string name, const Json* a, const Json* b) {
  if (a == nullptr || b == nullptr || !a->is_object() || !b->is_object()) return name;
  for (const auto& [key, value] : a->get_ref<const Json::object_t&>()) {
    const Json* other = find_member(*b, key);
    if (other != nullptr && !same_value(value, *other))
      return parting_field(name.append(".").append(key), &value, other);
  }
  return name;
}

FieldSide field_side(const Json* value, const Row& row, const std::string& scored) {
  FieldSide side{.margin = decision_margin(row, scored)};
  side.margin_is_least = side.margin && has_bounds(*find_scores(row, scored));
  if (value != nullptr) side.value.emplace(*value);
  return side;
}

// Those of `a`, then those that only `b` has.
std::vector<std::string> field_names(const std::optional<Json>& a, const std::optional<Json>& b) {
  std::vector<std::string> names;
  if (a && a->is_object()) {
    for (const auto& [name, value] : a->get_ref<const Json::object_t&>()) names.push_back(name);
  }
  if (b && b->is_object()) {
    for (const auto& [name, value] : b->get_ref<const Json::object_t&>()) {
      if (member_of(a, name) == nullptr) names.push_back(name);
    }
  }
  return names;
}

AnswerSide answer_side(const Row& row) {
  return {row.case_id, row.text, row.grade.answer_correct, row.error};
}

}  // namespace

std::optional<double> decision_margin(const Row& row, std::string_view field) {
  const FieldScores* scores = find_scores(row, field);
  if (scores == nullptr || scores->values.size() < 2) return std::nullopt;
  const ValueScore& best = best_value(*scores);
  double runner_up = std::numeric_limits<double>::lowest();
  for (const ValueScore& score : scores->values) {
    if (&score != &best) runner_up = std::max(runner_up, score.log_likelihood);
  }
  return best.log_likelihood - runner_up;
}

bool is_fragile(std::optional<double> margin_a, std::optional<double> margin_b, const ChangeRules& rules) {
  return (margin_a && rules.tolerance_a && *margin_a <= *rules.tolerance_a) ||
         (margin_b && rules.tolerance_b && *margin_b <= *rules.tolerance_b);
}

std::optional<CaseChange> find_change(const Case& item, const Row& a, const Row& b,
                                      const ChangeRules& rules) {
  const bool by_ids = rules.ids_comparable && a.tokens && b.tokens;
  const bool token_equal = !a.error && !b.error && (by_ids ? *a.tokens == *b.tokens : a.text == b.text);
  const bool same_grade = a.grade.answer_correct == b.grade.answer_correct;
  if (token_equal && same_grade && a.text == b.text) return std::nullopt;

  const std::optional<Json> answer_a = rules.read_answer(item, a.text);
  const std::optional<Json> answer_b = rules.read_answer(item, b.text);
  const bool same_answer = answer_a && answer_b
                               ? same_value(*answer_a, *answer_b)
                               : a.text == b.text && a.error.has_value() == b.error.has_value();
  if (token_equal && same_grade && same_answer) return std::nullopt;

  const bool correct_a = a.grade.answer_correct.value_or(false);
  const bool correct_b = b.grade.answer_correct.value_or(false);
  CaseChange change{.a = answer_side(a),
                    .b = answer_side(b),
                    .expected = item.expected,
                    .correct_to_wrong = correct_a && !correct_b,
                    .wrong_to_correct = !correct_a && correct_b,
                    .answer_changed = !same_answer,
                    .token_equal = token_equal};
  if (by_ids && !token_equal) {
    change.first_difference =
        static_cast<std::size_t>(std::ranges::mismatch(*a.tokens, *b.tokens).in1 - a.tokens->begin());
  }
  for (const std::string& name : field_names(answer_a, answer_b)) {
    const Json* value_a = member_of(answer_a, name);
    const Json* value_b = member_of(answer_b, name);
    if (value_a != nullptr && value_b != nullptr && same_value(*value_a, *value_b)) continue;
    const std::string scored = parting_field(name, value_a, value_b);
    FieldFlip flip{name, field_side(value_a, a, scored), field_side(value_b, b, scored)};
    flip.fragile = is_fragile(flip.a.margin, flip.b.margin, rules);
    change.fields.push_back(std::move(flip));
  }
  return change;
}

void grade_change(const IndexedRun& a, const IndexedRun& b, const SharedCase& item, const ChangeRules& rules,
                  CaseChange& change) {
  const auto grade = [&](const IndexedRun& index, const Case& own, AnswerSide& side,
                         FieldSide FieldFlip::* member) {
    const Json answer = rules.read_answer(own, side.text).value_or(Json());
    side.leaves = differing_leaves(index, own, answer);
    const std::vector<FieldMatch> matches = index.key().match(own, answer);
    const auto& expected = own.expected.get_ref<const Json::object_t&>();
    for (FieldFlip& flip : change.fields) {
      if (const auto found = expected.find(flip.field); found != expected.end())
        (flip.*member).correct = matches[static_cast<std::size_t>(found - expected.begin())].match.is_equal;
    }
  };
  grade(a, *item.a, change.a, &FieldFlip::a);
  grade(b, *item.b, change.b, &FieldFlip::b);
}

std::vector<UnstableCase> unstable_cases(const MethodOfRun& side, const AnswerReader& reader) {
  const ChangeRules rules{.read_answer = reader};
  std::vector<UnstableCase> unstable;
  for (const Case& item : side.index->cases()) {
    UnstableCase entry{item.id};
    const Row* first = nullptr;
    for (const Row* row : side.rows(item)) {
      if (row->error) continue;
      if (first == nullptr) {
        first = row;
      } else if (const std::optional<CaseChange> change = find_change(item, *first, *row, rules)) {
        entry.repeats.push_back(row->repeat);
        entry.answer_changed = entry.answer_changed || change->answer_changed;
      }
    }
    if (!entry.repeats.empty()) unstable.push_back(std::move(entry));
  }
  return unstable;
}

}  // namespace assay
