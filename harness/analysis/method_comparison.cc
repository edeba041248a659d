#include "harness/analysis/method_comparison.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "harness/analysis/significance.h"
#include "harness/analysis/unit_sums.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

bool has_first_repeat(const RowRefs& repeats) { return !repeats.empty() && repeats.front()->repeat == 0; }

void count_case(const Row& a, const Row& b, const std::optional<CaseChange>& change, PairedCounts& counts) {
  ++counts.cases;
  if (a.grade.answer_correct.has_value()) ++counts.graded;
  if (a.grade.answer_correct.value_or(false)) ++counts.correct_a;
  if (b.grade.answer_correct.value_or(false)) ++counts.correct_b;
  if (a.error || b.error) ++counts.failed;
  if (!change || change->token_equal) ++counts.token_equal;
  if (!change) return;
  if (change->correct_to_wrong) ++counts.correct_to_wrong;
  if (change->wrong_to_correct) ++counts.wrong_to_correct;
  if (change->answer_changed) ++counts.answer_changed;
}

std::vector<FieldCounts> count_fields(const std::vector<CaseChange>& changes) {
  std::map<std::string, FieldCounts> by_name;
  for (const CaseChange& change : changes) {
    for (const FieldFlip& flip : change.fields) {
      FieldCounts& counts = by_name.try_emplace(flip.field, FieldCounts{flip.field}).first->second;
      ++counts.changed;
      if (flip.a.correct == true && flip.b.correct == false) ++counts.correct_to_wrong;
      if (flip.a.correct == false && flip.b.correct == true) ++counts.wrong_to_correct;
    }
  }
  std::vector<FieldCounts> fields;
  fields.reserve(by_name.size());
  for (auto& [name, counts] : by_name) fields.push_back(std::move(counts));
  return fields;
}

void append_fragile(const Row& a, const Row& b, const std::optional<CaseChange>& change,
                    const ChangeRules& rules, std::vector<FragileDecision>& out) {
  for (const FieldScores& field : a.scores.empty() ? b.scores : a.scores) {
    const std::optional<double> margin_a = decision_margin(a, field.name);
    const std::optional<double> margin_b = decision_margin(b, field.name);
    if (!is_fragile(margin_a, margin_b, rules)) continue;
    const FieldScores* in_b = find_scores(b, field.name);
    const bool flipped =
        (in_b != nullptr && !same_value(best_value(field).value, best_value(*in_b).value)) ||
        (change && std::ranges::find(change->fields, field.name, &FieldFlip::field) != change->fields.end());
    out.push_back({a.case_id, field.name, margin_a, margin_b, flipped});
  }
}

LaterRepeats later_repeats(const MethodOfRun& a, const MethodOfRun& b, std::span<const SharedCase> shared,
                           const MethodComparison& result) {
  const auto by_id = [](const std::vector<UnstableCase>& cases) {
    std::unordered_map<std::string_view, bool> answer_changed;
    for (const UnstableCase& item : cases) answer_changed.emplace(item.case_id, item.answer_changed);
    return answer_changed;
  };
  const auto failed_later = [](const RowRefs& repeats) {
    return std::ranges::any_of(repeats, [](const Row* row) { return row->repeat > 0 && row->error; });
  };
  const auto of_a = by_id(result.unstable_a);
  const auto of_b = by_id(result.unstable_b);
  LaterRepeats later;
  for (const SharedCase& item : shared) {
    const auto in_a = of_a.find(item.a->id);
    const auto in_b = of_b.find(item.b->id);
    if (in_a != of_a.end() || in_b != of_b.end()) ++later.other_tokens;
    if ((in_a != of_a.end() && in_a->second) || (in_b != of_b.end() && in_b->second)) ++later.other_answer;
    if (failed_later(a.rows(*item.a)) || failed_later(b.rows(*item.b))) ++later.failed;
  }
  return later;
}

// A unit of equal cases is one toss of the coin, whichever way most of its changes went.
void test_accuracy(std::vector<CaseScore> differences, MethodComparison& result) {
  const auto units_that = [&](const auto& went) {
    return static_cast<std::size_t>(std::ranges::count_if(differences, went, &CaseScore::right));
  };
  if (!differences.empty()) {
    result.mcnemar_p = mcnemar_p(units_that([](double gain) { return gain < 0; }),
                                 units_that([](double gain) { return gain > 0; }));
  }
  result.accuracy_difference = estimate_accuracy_difference(std::move(differences));
  result.accuracy_difference.count = result.counts.graded;
}

double score_of(const Row& row) { return row.grade.answer_correct.value_or(false) ? 1 : 0; }

double share_right(const RowRefs& repeats) {
  double right = 0;
  for (const Row* row : repeats) right += score_of(*row);
  return right / static_cast<double>(repeats.size());
}

Row without_grade(Row row) {
  row.grade = {};
  return row;
}

Case without_label(Case item) {
  item.expected = Json::object();
  return item;
}

}  // namespace

MethodComparison compare_answers_and_latencies(const MethodOfRun& a, const MethodOfRun& b,
                                               std::span<const SharedCase> shared, const ChangeRules& rules) {
  MethodComparison result{.method = a.method == b.method ? a.method : a.method + ":" + b.method,
                          .method_a = a.method,
                          .method_b = b.method};
  std::map<std::pair<std::string, std::string>, PairedCounts> by_tag;
  UnitSums<CaseScore> differences;
  UnitSums<CaseScore> gains;
  CreditComparer credit(*a.index, *b.index);
  const auto compare_first = [&](const SharedCase& item, const Row& row_a, const Row& row_b,
                                 std::size_t unit) {
    if (rules.ids_comparable && row_a.tokens && row_b.tokens) result.tokens_by_ids = true;
    std::optional<CaseChange> change = find_change(*item.a, row_a, row_b, rules);
    if (row_a.grade.answer_correct.has_value()) {
      differences.add(unit, {score_of(row_b) - score_of(row_a), 1});
      gains.add(unit, {share_right(b.rows(*item.b)) - share_right(a.rows(*item.a)), 1});
      if (change) grade_change(*a.index, *b.index, item, rules, *change);
      if (credit.is_needed()) {
        credit.add(item, rules.read_answer(*item.a, row_a.text).value_or(Json()),
                   rules.read_answer(*item.b, row_b.text).value_or(Json()));
      }
    }
    count_case(row_a, row_b, change, result.counts);
    // A tag of either side counts, so that the order of the runs does not matter.
    for (const auto& [tag, value] : item.a->tags) count_case(row_a, row_b, change, by_tag[{tag, value}]);
    for (const auto& [tag, value] : item.b->tags) {
      const auto same = item.a->tags.find(tag);
      if (same == item.a->tags.end() || same->second != value)
        count_case(row_a, row_b, change, by_tag[{tag, value}]);
    }
    if (needs_model(a.method) && needs_model(b.method))
      append_fragile(row_a, row_b, change, rules, result.fragile);
    if (change) result.changes.push_back(std::move(*change));
  };
  for (const SharedCase& item : shared) {
    const RowRefs& repeats_a = a.rows(*item.a);
    const RowRefs& repeats_b = b.rows(*item.b);
    const std::size_t unit = a.index->unit_of(*item.a);
    if (!has_first_repeat(repeats_a) || !has_first_repeat(repeats_b)) {
      ++result.unmeasured;
    } else if (a.index->is_own_example(*item.a) || b.index->is_own_example(*item.b)) {
      const Case unlabelled = without_label(*item.a);
      compare_first({&unlabelled, item.b}, without_grade(*repeats_a.front()),
                    without_grade(*repeats_b.front()), unit);
    } else {
      compare_first(item, *repeats_a.front(), *repeats_b.front(), unit);
    }
  }

  for (const auto& [key, counts] : by_tag) result.tags.push_back({key.first, key.second, counts});
  result.fields = count_fields(result.changes);
  test_accuracy(differences.take(), result);
  result.gains = gains.take();
  result.credit = credit.take();
  result.latency = latency_ratio(a, b, shared);
  result.usage_a = usage_of(a, a.index->cases());
  result.usage_b = usage_of(b, b.index->cases());
  result.unstable_a = unstable_cases(a, rules.read_answer);
  result.unstable_b = unstable_cases(b, rules.read_answer);
  result.later = later_repeats(a, b, shared, result);
  return result;
}

}  // namespace assay
