// Merges a prompt and its candidates into one tree, cut into passes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/models/pass.h"

namespace assay::libtorch {

// One term of a candidate's score: the log-probability of `token` after one output row.
struct Prediction {
  std::int64_t output = 0;
  TokenId token = 0;
  std::int64_t candidate = 0;
};

struct TreeNode {
  TokenId token = 0;
  std::int64_t position = 0;
  std::int64_t parent = Ancestry::kNone;  // an index among the nodes
  std::vector<Prediction> predictions;    // whose `output` is not set
};

struct TreePass {
  Pass pass;
  std::vector<Prediction> predictions;  // by ascending output, an index into pass.outputs

  // A node that does not predict is there only for its descendants.
  void append(const TreeNode& node, bool predicts = true);
};

// The tokens of a candidate that go through the model. Its last one predicts nothing, so it is left out.
TokenIds input_tokens(const Candidate& candidate);

// The distinct nodes, depth-first. `pending` is the end of the prompt, from position `start`, and is not
// empty.
std::vector<TreeNode> merge_into_tree(std::int64_t start, std::span<const TokenId> pending,
                                      std::span<const Candidate> candidates);

// Each of those nodes is in exactly one pass, and the passes do not depend on the order of the candidates. A
// pass has more than `most_rows` only to finish one of the prompt's `groups`.
std::vector<TreePass> plan_token_tree(std::int64_t start, std::span<const TokenId> pending,
                                      std::span<const Candidate> candidates, std::int64_t most_rows,
                                      std::span<const Group> groups = {});

}  // namespace assay::libtorch
