// The tokens that a method took, and what they cost.
#pragma once

#include <span>

#include "harness/analysis/figure.h"
#include "harness/analysis/indexed_run.h"

namespace assay {

// Whether the request was answered, and its tokens in and out are known.
bool is_counted(const Row& row);

// Each is over the rows that are counted.
struct Usage {
  Figure tokens_in;  // means
  Figure tokens_out;
  Figure cost;  // of 1,000 answers, and of 1,000 right ones; only with a price
  Figure cost_of_right;
};

Usage usage_of(const MethodOfRun& side, std::span<const Case> cases);

}  // namespace assay
