// The one rule for every speed-up and latency ratio.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/analysis/figure.h"
#include "harness/analysis/indexed_run.h"
#include "harness/analysis/intervals.h"

namespace assay {

struct CaseLatency {
  std::string case_id;  // a's
  CasePair mean_ms;
};

struct LatencyRatio {
  Figure figure;                 // b over a
  CasePair mean_ms;              // over the same cases
  std::vector<CaseLatency> raw;  // only where the cases are too few for an interval
};

// A ratio of means, over the cases that were timed on both sides. A case's latency is the mean of its
// repeats.
LatencyRatio latency_ratio(const MethodOfRun& a, const MethodOfRun& b, std::span<const SharedCase> shared);

// Why the latencies of two runs have no ratio, if they have none.
std::optional<std::string> why_incomparable(const RunRecord& a, const RunRecord& b);

// What these rows of `run` bring to any ratio that they are a side of.
Caveats caveats_of(const Run& run, const RowRefs& rows);

bool hit_token_limit(const Row& row);
int retries_of(const Row& row);

// Whether the server served the row from a cache that the run did not ask for.
bool hit_unwanted_cache(const Run& run, const Row& row);

}  // namespace assay
