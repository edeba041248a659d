// A run's results: a pure function of its record, suite and rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/method_stats.h"
#include "harness/record/run.h"

namespace assay {

struct MethodResult {
  std::string method;
  MethodStats stats;
  std::optional<double> speedup;  // over the baseline; absent for the baseline itself, or without one
  bool speedup_inflated = false;  // the baseline hit the token limit
};

struct CaseResults {
  std::string case_id;
  std::vector<MethodResult> methods;
};

struct Summary {
  std::vector<MethodResult> methods;  // in the suite's order
  std::vector<CaseResults> cases;     // only for a suite that asks to be reported by case
  std::size_t failed_rows = 0;        // warm-ups too
  std::vector<std::string> warnings;
};

Summary summarise(const Run& run);

// For every case, in the suite's order.
std::vector<CaseResults> results_by_case(const Run& run);

// The bytes of summary.json, by the rules of the run's format version.
std::string summary_file(const Run& run);

}  // namespace assay
