#include "harness/analysis/method_figures.h"

#include <algorithm>
#include <numeric>

#include "harness/analysis/intervals.h"
#include "harness/analysis/latencies.h"
#include "harness/analysis/latency_ratio.h"
#include "harness/analysis/partial_credit.h"
#include "harness/analysis/unit_sums.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

Figure count_figure(std::size_t count) { return {.value = static_cast<double>(count), .count = count}; }

// Adds up a count or a flag of each row.
template <typename Count>
std::size_t total(const RowRefs& rows, const Count& count) {
  std::size_t sum = 0;
  for (const Row* row : rows) sum += static_cast<std::size_t>(count(*row));
  return sum;
}

template <typename Test>
Figure share_of(const RowRefs& rows, const Test& holds) {
  if (rows.empty()) return {};
  return {.value = static_cast<double>(total(rows, holds)) / static_cast<double>(rows.size()),
          .count = rows.size()};
}

void add_times(const Run& run, const RowRefs& rows, MethodFigures& figures) {
  // A time is what it is at the token limit, and after a retry. It is flattered by these two.
  const Caveats of_rows = caveats_of(run, rows);
  Caveats caveats;
  for (const Caveat caveat : {Caveat::kFailures, Caveat::kCacheHits})
    caveats.add(caveat, of_rows.has(caveat));
  const auto time = [&](std::optional<double> value, const std::vector<double>& sample) {
    return value ? Figure{.value = value, .count = sample.size(), .caveats = caveats} : Figure();
  };
  std::vector<double> latencies = sorted_latencies(rows);
  figures.latency_mean = time(mean_of_sorted(latencies), latencies);
  figures.latency_median = time(percentile(latencies, 0.5), latencies);
  figures.latency_p95 = time(percentile(latencies, 0.95), latencies);
  figures.latency_min = time(percentile(latencies, 0), latencies);
  figures.latency_max = time(percentile(latencies, 1), latencies);
  if (latencies.size() < kFewestRowsForP95) figures.raw_latencies_ms = std::move(latencies);

  const std::vector<double> first_tokens = sorted_first_token_times(rows);
  figures.first_token_median = time(percentile(first_tokens, 0.5), first_tokens);
  figures.first_token_p95 = time(percentile(first_tokens, 0.95), first_tokens);

  std::vector<double> waits;
  for (const Row* row : rows) {
    if (retries_of(*row) > 0) waits.push_back(row->server->retry_ms);
  }
  std::ranges::sort(waits);
  figures.retry_time = {.value = std::accumulate(waits.begin(), waits.end(), 0.0), .count = waits.size()};
}

// How many times as fast as `rival` the method is; empty if the run lacks it.
LatencyRatio speedup_over(std::string_view rival, const MethodOfRun& side, std::span<const Case> cases) {
  if (side.method == rival || std::ranges::count(side.run().suite.methods(), rival) == 0) return {};
  return latency_ratio(side, {side.index, std::string(rival)}, shared_within_run(cases));
}

void add_speedups(const MethodOfRun& side, std::span<const Case> cases, MethodFigures& figures) {
  if (is_scoring(side.method)) figures.over_grammar = speedup_over(kGrammar, side, cases).figure;
  const LatencyRatio ratio = speedup_over(kBaseline, side, cases);
  figures.speedup = ratio.figure;
  for (const CaseLatency& item : ratio.raw) {
    if (item.mean_ms.a > 0) figures.raw_speedups.push_back(item.mean_ms.b / item.mean_ms.a);
  }
  std::ranges::sort(figures.raw_speedups);
}

void add_accuracies(const MethodOfRun& side, std::span<const Case> cases, MethodFigures& figures) {
  RowRefs graded;
  std::size_t own_examples = 0;
  UnitSums<CaseScore> fields;
  UnitSums<CaseScore> answers;
  for (const Case& item : cases) {
    const RowRefs& rows = side.rows(item);
    if (side.index->is_own_example(item)) own_examples += rows.size();
    if (!side.index->is_graded(item) || rows.empty()) continue;
    graded.insert(graded.end(), rows.begin(), rows.end());
    const auto sum = [&](const auto& count) { return static_cast<double>(total(rows, count)); };
    const std::size_t unit = side.index->unit_of(item);
    fields.add(unit, {sum([](const Row& row) { return row.grade.correct_fields; }),
                      static_cast<double>(rows.size() * item.expected.size())});
    answers.add(unit, {sum([](const Row& row) { return row.grade.answer_correct.value_or(false); }),
                       static_cast<double>(rows.size())});
  }
  figures.graded = count_figure(graded.size());
  figures.own_examples = count_figure(own_examples);
  figures.field_accuracy = estimate_accuracy(fields.take());
  figures.answer_accuracy = estimate_accuracy(answers.take());
  figures.field_accuracy.count = figures.answer_accuracy.count = graded.size();
  figures.exact_match_rate =
      share_of(graded, [](const Row& row) { return row.grade.exact_match.value_or(false); });
}

void add_partial_credit(const MethodOfRun& side, std::span<const Case> cases, MethodFigures& figures) {
  UnitSums<LeafCounts> leaves;
  UnitSums<LeafCounts> labels;
  LeafCounts all;
  for (const Case& item : cases) {
    if (!side.index->is_graded(item)) continue;
    Credit credit;
    const Row* last = nullptr;
    for (const Row* row : side.rows(item)) {
      if (last == nullptr || last->text != row->text) credit = credit_of(*side.index, item, answer_of(*row));
      last = row;
      all += credit.leaves;
      if (side.index->extracts()) leaves.add(side.index->unit_of(item), credit.leaves);
      if (side.index->has_label_set()) labels.add(side.index->unit_of(item), credit.labels);
    }
  }
  figures.extracts = side.index->extracts();
  figures.micro_f1 = estimate_f1(labels.take());
  figures.leaf_precision.value = precision_of(all);
  figures.leaf_recall.value = recall_of(all);
  figures.leaf_f1 = estimate_f1(leaves.take());
  figures.leaf_f1.value = f1_of(all);
  for (Figure* figure : {&figures.micro_f1, &figures.leaf_precision, &figures.leaf_recall, &figures.leaf_f1})
    figure->count = figures.graded.count;
}

MethodFigures method_figures(const MethodOfRun& side, std::span<const Case> cases) {
  RowRefs rows;
  std::size_t slow = 0;
  for (const Case& item : cases) {
    const RowRefs& repeats = side.rows(item);
    rows.insert(rows.end(), repeats.begin(), repeats.end());
    slow += slow_rows(repeats).size();
  }
  MethodFigures figures{
      .method = side.method,
      .n = count_figure(rows.size()),
      .errors = count_figure(total(rows, [](const Row& row) { return row.error.has_value(); })),
      .retries = count_figure(total(rows, retries_of)),
      .syntax_valid_rate = share_of(rows, [](const Row& row) { return row.grade.syntax_valid; }),
      .schema_compliant_rate = share_of(rows, [](const Row& row) { return row.grade.schema_compliant; }),
      .token_limit_rate = share_of(rows, hit_token_limit),
      .slow_rows = count_figure(slow)};
  static_cast<Usage&>(figures) = usage_of(side, cases);
  add_times(side.run(), rows, figures);
  add_speedups(side, cases, figures);
  add_accuracies(side, cases, figures);
  add_partial_credit(side, cases, figures);
  return figures;
}

}  // namespace

const Figure& FigureSpec::shown(const MethodFigures& figures) const {
  static const Figure kNone;
  const Figure& figure = figures.*member;
  return figure.count < fewest_rows || (only_if_extracting && !figures.extracts) ? kNone : figure;
}

std::vector<MethodFigures> pooled_figures(const IndexedRun& index) {
  std::vector<MethodFigures> all;
  for (const std::string& method : index.run().suite.methods()) {
    all.push_back(method_figures({&index, method}, index.cases()));
  }
  return all;
}

std::vector<MethodFigures> figures_by_case(const IndexedRun& index) {
  const std::vector<std::string> methods = index.run().suite.methods();
  std::vector<MethodFigures> all;
  all.reserve(index.cases().size() * methods.size());
  for (const Case& item : index.cases()) {
    for (const std::string& method : methods) {
      MethodFigures& figures = all.emplace_back(method_figures({&index, method}, {&item, 1}));
      figures.case_id = item.id;
      figures.raw_speedups = {};
      for (const FigureSpec& spec : kFigures) (figures.*spec.member).reason = std::string();
    }
  }
  return all;
}

Caveats caveats_in(std::span<const MethodFigures> methods) {
  Caveats caveats;
  for (const MethodFigures& figures : methods) {
    caveats.add(figures.over_grammar.caveats);
    for (const FigureSpec& spec : kFigures) caveats.add((figures.*spec.member).caveats);
  }
  return caveats;
}

}  // namespace assay
