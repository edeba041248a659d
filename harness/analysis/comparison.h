// Paired comparisons of runs, as docs/statistics.md describes them. They use only what a Run holds in
// memory, grades included, and the results own their text.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/analysis/case_change.h"
#include "harness/analysis/credit_comparison.h"
#include "harness/analysis/latency_ratio.h"
#include "harness/analysis/setup_differences.h"
#include "harness/analysis/usage.h"
#include "harness/record/run.h"

namespace assay {

struct NamedRun {
  std::string name;  // what results and messages call it
  const Run* run = nullptr;
};

struct ComparisonOptions {
  // Each is a method, or "x:y" for x in the first run against y in the second. Empty: all that are shared.
  std::vector<std::string> methods;
  AnswerReader read_answer = read_strictly;
};

// Of cases, in the first repeat.
struct PairedCounts {
  std::size_t cases = 0;
  std::size_t graded = 0;  // those that enter the accuracies
  std::size_t correct_a = 0;
  std::size_t correct_b = 0;
  std::size_t correct_to_wrong = 0;
  std::size_t wrong_to_correct = 0;
  std::size_t answer_changed = 0;
  std::size_t token_equal = 0;
  std::size_t failed = 0;  // on either side
};

struct TagCounts {
  std::string tag;
  std::string value;
  PairedCounts counts;
};

struct FieldCounts {
  std::string field;
  std::size_t changed = 0;
  std::size_t correct_to_wrong = 0;
  std::size_t wrong_to_correct = 0;
};

struct FragileDecision {
  std::string case_id;
  std::string field;
  std::optional<double> margin_a;
  std::optional<double> margin_b;
  bool flipped = false;
};

// Shared cases in which a later repeat, on either side, is not as the first.
struct LaterRepeats {
  std::size_t other_tokens = 0;
  std::size_t other_answer = 0;
  std::size_t failed = 0;
};

struct MethodComparison {
  std::string method;  // "baseline", or "baseline:constrained" for unlike ones
  std::string method_a;
  std::string method_b;
  PairedCounts counts;
  LaterRepeats later;
  std::size_t unmeasured = 0;  // shared cases that a side has no first repeat of
  bool tokens_by_ids = false;  // otherwise by text

  Figure accuracy_difference;       // b - a
  std::vector<CaseScore> gains;     // the same for each distinct graded case, from all repeats
  std::optional<double> mcnemar_p;  // both are absent if no case is graded
  std::optional<double> holm_p;
  CreditComparison credit;
  LatencyRatio latency;  // from all repeats
  Usage usage_a;         // of all its run's cases
  Usage usage_b;

  std::vector<TagCounts> tags;      // sorted
  std::vector<FieldCounts> fields;  // those that changed, sorted
  std::vector<CaseChange> changes;  // in the order of a's suite, as is the next
  std::vector<FragileDecision> fragile;
  std::vector<UnstableCase> unstable_a;  // among all of the run's cases, shared or not
  std::vector<UnstableCase> unstable_b;
};

struct RunComparison {
  std::string a;
  std::string b;
  bool within_run = false;  // two methods of one run
  std::vector<SetupDifference> setup;
  // Why the runs cannot be compared. If there is a reason, `methods` is empty.
  std::optional<std::string> refusal;
  bool paired_by_content = false;  // by text and expected answer; otherwise by id and input hash
  std::vector<std::string> prompt_differences;
  std::size_t only_in_a = 0;  // cases
  std::size_t only_in_b = 0;
  bool unfinished = false;                    // either run
  std::vector<std::string> unshared_methods;  // that one run alone has, unless methods were named
  std::optional<double> tolerance_a;          // of the run's dtype, on a log-likelihood
  std::optional<double> tolerance_b;
  std::vector<std::string> notes;
  std::vector<MethodComparison> methods;
};

// These two throw InputError only for a malformed entry in `options.methods`, and correct the p-values for
// their own methods alone. Within a run, plain names stand for all pairs of those methods.
RunComparison compare_pair(const NamedRun& a, const NamedRun& b, const ComparisonOptions& options = {});
RunComparison compare_within(const NamedRun& run, const ComparisonOptions& options = {});

// Those of any of its ratios.
Caveats caveats_in(const RunComparison& comparison);

// Sets the holm_p of each that has a test.
void correct_as_one_family(std::vector<MethodComparison*> family);

// The same, for all the methods of `comparisons`.
void correct_across_pairs(std::span<RunComparison> comparisons);

// All pairs in the order given, or a single run's own methods, as one family. A refusal is an InputError.
std::vector<RunComparison> compare_runs(std::span<const NamedRun> runs,
                                        const ComparisonOptions& options = {});

}  // namespace assay
