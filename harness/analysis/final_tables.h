// What the published tables say: a pure function of the final runs. docs/publishing.md describes it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/control.h"
#include "harness/analysis/summary.h"
#include "harness/record/run.h"

namespace assay {

// An unfinished run has no figures.
struct FinalResult {
  const Run* run = nullptr;
  std::string name;          // "suite/folder"
  std::string suite;         // see suite_title()
  std::string questions_id;  // short hashes: of what was asked and expected,
  std::string source_id;     // and of the source that ran
  Summary summary;           // always with `cases`; without `methods` if the suite is reported by case
  std::vector<ControlResult> control;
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
