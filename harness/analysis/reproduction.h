// How far a run that was measured again gave what its record claims.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/case_change.h"
#include "harness/analysis/figure.h"
#include "harness/analysis/setup_differences.h"
#include "harness/record/run.h"

namespace assay {

// Speed-ups that lie this close are the same, as far as two runs can tell.
inline constexpr double kRunToRunNoise = 0.1;

// Of measured requests, each against that of the same case, method and repeat.
struct Agreement {
  std::size_t compared = 0;
  std::size_t equal = 0;
  std::vector<std::string> differing;  // the cases, each once
};

struct RepeatChange {
  std::string method;
  int repeat = 0;
  CaseChange change;  // a is the record
};

struct SpeedupAgain {
  std::string method;
  std::string case_id;  // empty if it is of all cases
  Figure recorded;      // over the cases that were run again
  Figure found;
  bool is_reproduced = false;  // the intervals overlap, or the values are within kRunToRunNoise
};

struct Reproduction {
  std::string original;  // the two folders
  std::string again;
  std::size_t cases = 0;
  std::size_t recorded_cases = 0;
  Agreement inputs;
  Agreement tokens;  // of the methods that generate; by text where ids cannot be compared
  Agreement scores;  // of the others, within the wider of the two dtypes' tolerances
  Agreement answers;
  double largest_score_difference = 0;
  std::size_t failed_then = 0;  // requests, which are not compared
  std::size_t failed_now = 0;
  std::vector<RepeatChange>
      changes;  // for each case and method, the first other answer, else the first other tokens
  std::vector<SpeedupAgain> speedups;
  std::vector<SetupDifference> setup;
};

// `again` has some or all of the original's cases and methods, and both are sealed.
Reproduction judge_reproduction(const Run& original, const Run& again);

// One for each other answer, and one if a request failed now.
std::vector<std::string> list_failures(const Reproduction& reproduction);

}  // namespace assay
