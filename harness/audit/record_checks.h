// run.json against the suite, the folder and the other final runs.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "harness/audit/findings.h"
#include "harness/record/run.h"

namespace assay {

// Where a folder stands in a tree of runs: .../<final|exploratory>/<suite>/<name>.
struct Place {
  bool is_final = false;
  std::filesystem::path folder;  // absolute
};

// Nothing for a folder anywhere else: that is a copy, of which no place is asked.
std::optional<Place> place_of(const std::filesystem::path& folder);

void check_record(const Run& run, Findings& findings);

// `finals` are the records of all the final runs of the run's suite, its own too.
void check_among_finals(const Run& run, std::span<const RunRecord> finals, Findings& findings);

}  // namespace assay
