// What the published tables say: a pure function of the final runs. docs/tables.md describes it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/intervals.h"
#include "harness/analysis/method_stats.h"
#include "harness/record/run.h"

namespace assay {

// Of one method, over all cases or on one. On one case no estimate has an interval.
struct MethodFigures {
  std::string method;
  MethodStats stats;                  // without a p95 where the rows are too few
  std::vector<double> raw_latencies;  // then these, ascending
  Estimate field_accuracy;
  Estimate answer_accuracy;
  Estimate speedup;  // empty for the baseline itself, and without one
  bool speedup_inflated = false;
  std::size_t slow_rows = 0;
};

struct CaseFigures {
  std::string case_id;
  std::vector<MethodFigures> methods;
};

struct SlowRequest {
  std::string case_id;
  std::string method;
  int repeat = 0;
  double latency_ms = 0;
  double usual_ms = 0;
  double factor = 0;
};

// An unfinished run has no figures.
struct FinalResult {
  const Run* run = nullptr;
  std::string name;                    // "suite/folder"
  std::string questions_id;            // short hashes: of what was asked and expected,
  std::string source_id;               // and of the source that ran
  std::vector<MethodFigures> methods;  // none for a suite that is reported by case
  std::vector<CaseFigures> cases;
  std::vector<std::string> warnings;
  std::vector<SlowRequest> slow;
};

struct SupersededRun {
  std::string name;
  bool finished = false;
  std::string successor;
  std::string reason;
};

struct FinalTables {
  std::vector<FinalResult> runs;  // the current ones, by suite, model, label and settings
  std::vector<std::string> flags;
  std::vector<SupersededRun> superseded;
  std::vector<RunComparison> comparisons;  // their sides are named as in `runs`
};

// The result points into `finals`, and does not depend on their order.
FinalTables make_final_tables(std::span<const Run> finals);

}  // namespace assay
