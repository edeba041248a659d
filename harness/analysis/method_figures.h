// What one method's measured rows come to, and the list by which every view shows it. To add a figure, give
// it a member and a line in kFigures here, and compute it in method_figures().
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/figure.h"
#include "harness/analysis/indexed_run.h"
#include "harness/analysis/usage.h"

namespace assay {

// With fewer latencies a 95th percentile is little but the largest.
inline constexpr std::size_t kFewestRowsForP95 = 20;

// A statistic over nothing has no value.
struct MethodFigures : Usage {
  std::string method;
  std::string case_id;  // empty if the figures are of all cases

  Figure n;  // failed rows too
  Figure errors;
  Figure retries;
  Figure retry_time;
  Figure latency_mean;
  Figure latency_median;
  Figure latency_p95;
  Figure latency_min;
  Figure latency_max;
  Figure first_token_median;
  Figure first_token_p95;
  Figure speedup;       // over the baseline; no value for the baseline itself, or without one
  Figure over_grammar;  // of a scoring method; told in a sentence, so not in kFigures
  Figure graded;        // the rows that enter the accuracies
  Figure own_examples;
  Figure micro_f1;  // only with a set of labels
  Figure leaf_precision;
  Figure leaf_recall;
  Figure leaf_f1;
  bool extracts = false;  // otherwise the leaves say what the fields do
  Figure field_accuracy;
  Figure answer_accuracy;
  Figure exact_match_rate;
  Figure syntax_valid_rate;
  Figure schema_compliant_rate;
  Figure token_limit_rate;
  Figure slow_rows;

  // Ascending, and only in place of a p95 or of the speed-up's interval.
  std::vector<double> raw_latencies_ms;
  std::vector<double> raw_speedups;
};

enum class Unit : char { kCount, kMilliseconds, kRatio, kShare, kScore, kTokens, kCost };

// A view with little room stops early in this order.
enum class Rank : char { kHeadline, kUsual, kDetail, kOnlyInFiles };

struct FigureSpec {
  std::string_view key;  // in JSON and CSV
  std::string_view heading;
  Figure MethodFigures::* member;
  Unit unit;
  Rank rank;
  bool has_interval = false;
  bool dull_at_zero = false;        // people are not shown a column of zeros
  bool only_if_known = false;       // the summary has no null for it
  std::size_t fewest_rows = 0;      // below that, only the summary has it
  bool only_if_extracting = false;  // otherwise only the summary has it
  int since_version = 2;            // the first run format whose summary has it

  // As every view but the summary shows it.
  const Figure& shown(const MethodFigures& figures) const;
};

// clang-format off
inline constexpr std::array kFigures = {
    FigureSpec{"n", "n", &MethodFigures::n, Unit::kCount, Rank::kUsual},
    FigureSpec{.key = "errors", .heading = "failed", .member = &MethodFigures::errors,
               .unit = Unit::kCount, .rank = Rank::kHeadline, .dull_at_zero = true},
    FigureSpec{.key = "retries", .heading = "retries", .member = &MethodFigures::retries,
               .unit = Unit::kCount, .rank = Rank::kHeadline, .dull_at_zero = true},
    FigureSpec{.key = "retry_ms", .heading = "retry ms", .member = &MethodFigures::retry_time,
               .unit = Unit::kMilliseconds, .rank = Rank::kDetail, .dull_at_zero = true},
    FigureSpec{"latency_mean_ms", "mean ms", &MethodFigures::latency_mean, Unit::kMilliseconds, Rank::kHeadline},
    FigureSpec{"latency_median_ms", "median ms", &MethodFigures::latency_median, Unit::kMilliseconds, Rank::kUsual},
    FigureSpec{.key = "latency_p95_ms", .heading = "p95 ms", .member = &MethodFigures::latency_p95,
               .unit = Unit::kMilliseconds, .rank = Rank::kUsual, .fewest_rows = kFewestRowsForP95},
    FigureSpec{"latency_min_ms", "least ms", &MethodFigures::latency_min, Unit::kMilliseconds, Rank::kDetail},
    FigureSpec{"latency_max_ms", "most ms", &MethodFigures::latency_max, Unit::kMilliseconds, Rank::kDetail},
    FigureSpec{.key = "ttft_median_ms", .heading = "first token ms", .member = &MethodFigures::first_token_median,
               .unit = Unit::kMilliseconds, .rank = Rank::kUsual, .only_if_known = true},
    FigureSpec{.key = "ttft_p95_ms", .heading = "first token p95 ms", .member = &MethodFigures::first_token_p95,
               .unit = Unit::kMilliseconds, .rank = Rank::kDetail, .only_if_known = true,
               .fewest_rows = kFewestRowsForP95},
    FigureSpec{.key = "slow_rows", .heading = "slow", .member = &MethodFigures::slow_rows,
               .unit = Unit::kCount, .rank = Rank::kDetail, .dull_at_zero = true},
    FigureSpec{.key = "speedup", .heading = "speed-up", .member = &MethodFigures::speedup,
               .unit = Unit::kRatio, .rank = Rank::kHeadline, .has_interval = true},
    FigureSpec{"graded", "graded", &MethodFigures::graded, Unit::kCount, Rank::kHeadline},
    FigureSpec{.key = "own_examples", .heading = "own examples", .member = &MethodFigures::own_examples,
               .unit = Unit::kCount, .rank = Rank::kHeadline, .dull_at_zero = true},
    FigureSpec{.key = "micro_f1", .heading = "micro-F1", .member = &MethodFigures::micro_f1,
               .unit = Unit::kScore, .rank = Rank::kHeadline, .has_interval = true, .only_if_known = true},
    FigureSpec{.key = "leaf_precision", .heading = "leaf precision", .member = &MethodFigures::leaf_precision,
               .unit = Unit::kScore, .rank = Rank::kOnlyInFiles, .only_if_extracting = true},
    FigureSpec{.key = "leaf_recall", .heading = "leaf recall", .member = &MethodFigures::leaf_recall,
               .unit = Unit::kScore, .rank = Rank::kOnlyInFiles, .only_if_extracting = true},
    FigureSpec{.key = "leaf_f1", .heading = "leaf F1", .member = &MethodFigures::leaf_f1,
               .unit = Unit::kScore, .rank = Rank::kHeadline, .has_interval = true, .only_if_extracting = true},
    FigureSpec{.key = "field_accuracy", .heading = "fields", .member = &MethodFigures::field_accuracy,
               .unit = Unit::kShare, .rank = Rank::kHeadline, .has_interval = true},
    FigureSpec{.key = "answer_accuracy", .heading = "answers", .member = &MethodFigures::answer_accuracy,
               .unit = Unit::kShare, .rank = Rank::kHeadline, .has_interval = true},
    FigureSpec{"exact_match_rate", "exact", &MethodFigures::exact_match_rate, Unit::kShare, Rank::kOnlyInFiles},
    FigureSpec{"syntax_valid_rate", "syntax", &MethodFigures::syntax_valid_rate, Unit::kShare, Rank::kOnlyInFiles},
    FigureSpec{"schema_compliant_rate", "schema", &MethodFigures::schema_compliant_rate, Unit::kShare, Rank::kHeadline},
    FigureSpec{"token_limit_rate", "token limit", &MethodFigures::token_limit_rate, Unit::kShare, Rank::kOnlyInFiles},
    FigureSpec{.key = "tokens_in", .heading = "tokens in", .member = &MethodFigures::tokens_in,
               .unit = Unit::kTokens, .rank = Rank::kDetail, .only_if_known = true},
    FigureSpec{.key = "tokens_out", .heading = "tokens out", .member = &MethodFigures::tokens_out,
               .unit = Unit::kTokens, .rank = Rank::kDetail, .only_if_known = true},
    FigureSpec{.key = "cost_per_1000", .heading = "cost of 1,000", .member = &MethodFigures::cost,
               .unit = Unit::kCost, .rank = Rank::kHeadline, .only_if_known = true},
    FigureSpec{.key = "cost_per_1000_correct", .heading = "of 1,000 right", .member = &MethodFigures::cost_of_right,
               .unit = Unit::kCost, .rank = Rank::kHeadline, .only_if_known = true},
};
// clang-format on

// Over all cases, in the order of the suite's methods.
std::vector<MethodFigures> pooled_figures(const IndexedRun& index);

// For each case, then each method. One case has no interval.
std::vector<MethodFigures> figures_by_case(const IndexedRun& index);

// Those of any figure of these methods.
Caveats caveats_in(std::span<const MethodFigures> methods);

}  // namespace assay
