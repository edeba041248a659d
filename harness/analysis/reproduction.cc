#include "harness/analysis/reproduction.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>

#include "harness/analysis/summary.h"
#include "harness/base/strings.h"
#include "harness/protocol/tolerance.h"

namespace assay {
namespace {

// So that a figure of the record is over the same cases as the new one.
Run narrowed_to(const Run& original, const Run& again) {
  std::unordered_set<std::string_view> ids;
  for (const Case& item : again.suite.cases) ids.insert(item.id);
  Run run{.folder = original.folder, .record = original.record, .suite = original.suite, .sealed = true};
  run.record.load.reset();
  std::erase_if(run.suite.cases, [&](const Case& item) { return !ids.contains(item.id); });
  std::ranges::copy_if(original.rows, std::back_inserter(run.rows),
                       [&](const Row& row) { return ids.contains(row.case_id); });
  return run;
}

// The rows of one case come together.
void tally(Agreement& agreement, const Row& row, bool is_equal) {
  ++agreement.compared;
  if (is_equal) {
    ++agreement.equal;
  } else if (agreement.differing.empty() || agreement.differing.back() != row.case_id) {
    agreement.differing.push_back(row.case_id);
  }
}

// A bound depends on the order of a search, and claims no score.
double score_difference(const Row& a, const Row& b) {
  double largest = 0;
  for (const FieldScores& field : a.scores) {
    const FieldScores* other = find_scores(b, field.name);
    if (other == nullptr || other->values.size() != field.values.size()) continue;
    for (std::size_t i = 0; i < field.values.size(); ++i) {
      if (field.values[i].is_bound || other->values[i].is_bound) continue;
      largest = std::max(largest, std::abs(field.values[i].log_likelihood - other->values[i].log_likelihood));
    }
  }
  return largest;
}

// Returns how the rows differ, if they do.
std::optional<CaseChange> compare_repeat(const Case& item, const Row& a, const Row& b,
                                         const ChangeRules& rules, Reproduction& result) {
  if (a.input_sha256 && b.input_sha256) {
    tally(result.inputs, a, a.input_sha256 == b.input_sha256 && a.media_sha256 == b.media_sha256);
  }
  if (a.error) ++result.failed_then;
  if (b.error && !a.error) ++result.failed_now;
  if (a.error || b.error) return std::nullopt;

  std::optional<CaseChange> change = find_change(item, a, b, rules);
  tally(result.answers, a, !change || !change->answer_changed);
  if (a.scores.empty()) {
    tally(result.tokens, a, !change || change->token_equal);
  } else {
    const double difference = score_difference(a, b);
    result.largest_score_difference = std::max(result.largest_score_difference, difference);
    // A server does not say how it rounds.
    const double tolerance = std::max(rules.tolerance_a.value_or(kBfloat16Tolerance),
                                      rules.tolerance_b.value_or(kBfloat16Tolerance));
    tally(result.scores, a, difference <= tolerance);
  }
  return change && (change->answer_changed || !change->token_equal) ? change : std::nullopt;
}

void compare_rows(const IndexedRun& recorded, const IndexedRun& found, Reproduction& result) {
  const auto tolerance_of = [](const RunRecord& record) {
    return has_model(record) ? score_tolerance(precision_of(record.settings)) : kFloat32Tolerance;
  };
  const RunRecord& then = recorded.run().record;
  const RunRecord& now = found.run().record;
  const ChangeRules rules{then.model.tokenizer_sha256 == now.model.tokenizer_sha256, tolerance_of(then),
                          tolerance_of(now)};
  for (std::size_t place = 0; place < found.cases().size(); ++place) {
    const SharedCase item{&recorded.cases()[place], &found.cases()[place]};
    for (const std::string& method : found.run().suite.methods()) {
      const RowRefs& a = recorded.rows(method, *item.a);
      const RowRefs& b = found.rows(method, *item.b);
      std::optional<RepeatChange> shown;
      for (std::size_t repeat = 0; repeat < std::min(a.size(), b.size()); ++repeat) {
        const std::optional<CaseChange> change =
            compare_repeat(*item.b, *a[repeat], *b[repeat], rules, result);
        if (change && (!shown || (change->answer_changed && !shown->change.answer_changed))) {
          shown = RepeatChange{method, a[repeat]->repeat, *change};
        }
      }
      if (!shown) continue;
      grade_change(recorded, found, item, rules, shown->change);
      result.changes.push_back(std::move(*shown));
    }
  }
}

bool is_same_speedup(const Figure& a, const Figure& b) {
  if (!a.value || !b.value) return false;
  const bool overlap = a.low && b.low && a.low <= b.high && b.low <= a.high;
  return overlap || std::max(*a.value, *b.value) <= (1 + kRunToRunNoise) * std::min(*a.value, *b.value);
}

std::vector<SpeedupAgain> compare_speedups(const IndexedRun& recorded, const IndexedRun& found) {
  const Summary then = summarise(recorded);
  const Summary now = summarise(found);
  std::vector<SpeedupAgain> speedups;
  // The new lines are some of the old, in their order.
  auto next = then.lines().begin();
  for (const MethodFigures& line : now.lines()) {
    next = std::find_if(next, then.lines().end(), [&](const MethodFigures& old) {
      return old.method == line.method && old.case_id == line.case_id;
    });
    if (next == then.lines().end()) break;
    if (!next->speedup.value) continue;
    speedups.push_back({line.method, line.case_id, next->speedup, line.speedup,
                        is_same_speedup(next->speedup, line.speedup)});
  }
  return speedups;
}

}  // namespace

Reproduction judge_reproduction(const Run& original, const Run& again) {
  const Run narrowed = narrowed_to(original, again);
  const IndexedRun recorded(narrowed);
  const IndexedRun found(again);
  Reproduction result{.original = original.folder.string(),
                      .again = again.folder.string(),
                      .cases = again.suite.cases.size(),
                      .recorded_cases = original.suite.cases.size()};
  compare_rows(recorded, found, result);
  result.speedups = compare_speedups(recorded, found);
  result.setup = setup_differences(narrowed, again);
  return result;
}

std::vector<std::string> list_failures(const Reproduction& reproduction) {
  std::vector<std::string> failures;
  for (const auto& [method, repeat, change] : reproduction.changes) {
    if (!change.answer_changed) continue;
    failures.push_back(
        fmt::format(R"(case "{}", {}: the answer is not the recorded one)", change.a.case_id, method));
  }
  if (reproduction.failed_now > 0) {
    failures.push_back(
        fmt::format("{} failed here, so not every answer was checked; assay show {} --wrong has the causes",
                    counted(reproduction.failed_now, "request"), reproduction.again));
  } else if (reproduction.answers.compared == 0) {
    failures.emplace_back(
        "no answer was compared, since the record holds only failed requests for these cases");
  }
  return failures;
}

}  // namespace assay
