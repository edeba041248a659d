// A run's results by today's rules: a pure function of its record, suite and rows, whatever its format
// version.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/latencies.h"
#include "harness/analysis/load_figures.h"
#include "harness/analysis/method_figures.h"
#include "harness/base/json.h"

namespace assay {

// It points into the run.
struct Summary {
  std::vector<MethodFigures> methods;  // in the suite's order
  std::vector<MethodFigures> cases;    // only for a suite that asks to be reported by case
  std::vector<SlowRow> slow;           // by method, case and repeat
  std::vector<std::string> warnings;
  std::optional<LoadFigures> load;  // the rest is then of the unloaded pass

  // The figures that people are shown.
  const std::vector<MethodFigures>& lines() const { return cases.empty() ? methods : cases; }
};

Summary summarise(const IndexedRun& index);

// What summary.json holds in the newest format. "format_version" is the run's own.
Json summary_to_json(const Run& run, const Summary& summary);

// The bytes of summary.json, by the rules of the run's format version.
std::string summary_file(const Run& run);

}  // namespace assay
