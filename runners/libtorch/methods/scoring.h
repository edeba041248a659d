// Two ways to the same numbers: each candidate's log-likelihood after a prompt, which is `prefix` and then
// `pending`. `pending` and every value are not empty.
#pragma once

#include <span>
#include <vector>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

struct Scores {
  std::vector<double> log_likelihoods;
  Cache prompt;                     // the cache that scoring worked on, back at the prompt's end
  std::vector<std::size_t> bounds;  // ascending: the candidates whose number is only an upper bound
};

// `constrained`: the prompt and one tree of all candidates, each distinct node evaluated once.
Scores score_by_tree(const Decoder& decoder, const Cache& prefix, Pending pending,
                     std::span<const Candidate> candidates);

// `forked`: one prefill, then a copy of the cache for each candidate, in padded batches.
Scores score_by_forking(const Decoder& decoder, const Cache& prefix, Pending pending,
                        std::span<const Candidate> candidates);

}  // namespace assay::libtorch
