#include "harness/analysis/method_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/analysis/significance.h"

namespace assay {
namespace {

using RowsByCase = std::map<std::string_view, RowRefs>;

// A case's repeats; null if the first is not among them.
const RowRefs* repeats_of(const RowsByCase& rows, const Case& item) {
  const auto found = rows.find(item.id);
  return found != rows.end() && found->second.front()->repeat == 0 ? &found->second : nullptr;
}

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
      // The values differ, so at most one is right.
      if (flip.a.correct.value_or(false)) ++counts.correct_to_wrong;
      if (flip.b.correct.value_or(false)) ++counts.wrong_to_correct;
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
    const bool flipped =
        change && std::ranges::find(change->fields, field.name, &FieldFlip::field) != change->fields.end();
    out.push_back({a.case_id, field.name, margin_a, margin_b, flipped});
  }
}

std::vector<UnstableCase> unstable_cases(const Suite& suite, const RowsByCase& rows,
                                         const AnswerReader& reader) {
  const ChangeRules rules{.read_answer = reader};
  std::vector<UnstableCase> unstable;
  for (const Case& item : suite.cases) {
    const auto found = rows.find(item.id);
    if (found == rows.end()) continue;
    UnstableCase entry{item.id};
    const Row* first = nullptr;
    for (const Row* row : found->second) {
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

Estimate latency_ratio(const RunRecord& a, const RunRecord& b, const std::vector<CaseLatency>& latencies) {
  if (a.route.timed_by != b.route.timed_by) {
    return {.reason = fmt::format("the runs were timed in different ways: by the {} and by the {}",
                                  a.route.timed_by, b.route.timed_by)};
  }
  if (a.settings.concurrency != b.settings.concurrency) {
    return {.reason = fmt::format("the runs differ in concurrency: {} and {}", a.settings.concurrency,
                                  b.settings.concurrency)};
  }
  std::vector<CasePair> cases;
  cases.reserve(latencies.size());
  for (const CaseLatency& item : latencies) cases.push_back(item.mean_ms);
  return estimate_ratio(std::move(cases));
}

double score_of(const Row& row) { return row.grade.answer_correct.value_or(false) ? 1 : 0; }

}  // namespace

MethodComparison compare_answers_and_latencies(const MethodOfRun& a, const MethodOfRun& b,
                                               std::span<const SharedCase> shared, const ChangeRules& rules) {
  const RowsByCase rows_a = rows_by_case(measured_rows(a.run->rows, a.method));
  const RowsByCase rows_b = rows_by_case(measured_rows(b.run->rows, b.method));
  MethodComparison result{.method = a.method == b.method ? a.method : a.method + ":" + b.method,
                          .method_a = a.method,
                          .method_b = b.method};
  std::map<std::pair<std::string, std::string>, PairedCounts> by_tag;
  std::vector<CasePair> accuracies;
  std::vector<CaseLatency> latencies;
  for (const SharedCase& item : shared) {
    const RowRefs* repeats_a = repeats_of(rows_a, *item.a);
    const RowRefs* repeats_b = repeats_of(rows_b, *item.b);
    if (repeats_a == nullptr || repeats_b == nullptr) {
      ++result.unmeasured;
      continue;
    }
    const std::optional<double> mean_a = mean_latency(*repeats_a);
    const std::optional<double> mean_b = mean_latency(*repeats_b);
    if (mean_a && mean_b) latencies.push_back({item.a->id, {*mean_a, *mean_b}});

    const Row& row_a = *repeats_a->front();
    const Row& row_b = *repeats_b->front();
    if (rules.ids_comparable && row_a.tokens && row_b.tokens) result.tokens_by_ids = true;
    if (row_a.grade.answer_correct.has_value()) accuracies.push_back({score_of(row_a), score_of(row_b)});
    std::optional<CaseChange> change = find_change(*item.a, row_a, row_b, rules);
    count_case(row_a, row_b, change, result.counts);
    // A tag of either side counts, so that the order of the runs does not matter.
    for (const auto& [tag, value] : item.a->tags) count_case(row_a, row_b, change, by_tag[{tag, value}]);
    for (const auto& [tag, value] : item.b->tags) {
      const auto same = item.a->tags.find(tag);
      if (same == item.a->tags.end() || same->second != value)
        count_case(row_a, row_b, change, by_tag[{tag, value}]);
    }
    append_fragile(row_a, row_b, change, rules, result.fragile);
    if (change) result.changes.push_back(std::move(*change));
  }

  for (const auto& [key, counts] : by_tag) result.tags.push_back({key.first, key.second, counts});
  result.fields = count_fields(result.changes);
  result.accuracy_difference = estimate_accuracy_difference(accuracies);
  if (result.counts.graded > 0) {
    result.mcnemar_p = mcnemar_p(result.counts.correct_to_wrong, result.counts.wrong_to_correct);
  }
  result.latency_ratio = latency_ratio(a.run->record, b.run->record, latencies);
  if (result.latency_ratio.value && !result.latency_ratio.low) result.raw_latencies = std::move(latencies);
  result.unstable_a = unstable_cases(a.run->suite, rows_a, rules.read_answer);
  result.unstable_b = unstable_cases(b.run->suite, rows_b, rules.read_answer);
  return result;
}

}  // namespace assay
