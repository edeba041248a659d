// Which nodes of the token tree `search` still needs. A candidate's sum over its evaluated nodes can only
// fall, so it bounds the score, and a field is settled once a finished value beats every such bound.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runners/libtorch/methods/token_tree.h"
#include "runners/libtorch/models/pass.h"

namespace assay::libtorch {

class Frontier {
 public:
  // `nodes` start at the prompt's last token, and must outlive this. Each of `fields` is a count of
  // consecutive candidates. A pass of `step_rows` costs little more than a pass of one.
  Frontier(std::span<const TreeNode> nodes, std::span<const std::size_t> fields, std::int64_t step_rows);

  bool is_evaluated(std::int64_t node) const { return evaluated_[node]; }
  bool is_finished(std::size_t candidate) const { return evaluated_[last_nodes_[candidate]]; }

  // Its parent must have been.
  void mark_evaluated(std::int64_t node);

  // The nodes for the next pass, the most wanted first; none once every field is settled. `sums` are the
  // candidates' over the evaluated nodes.
  Indices next(std::span<const double> sums) const;

 private:
  // `gap` guesses how far a node's log-likelihood lies below that of its field's most promising value.
  struct Wish {
    double gap = 0;
    std::int64_t node = 0;
  };

  std::vector<std::size_t> open_candidates(std::size_t first, std::size_t end,
                                           std::span<const double> sums) const;
  std::vector<Wish> wishes_of(std::span<const std::size_t> open, std::span<const double> sums) const;

  std::span<const TreeNode> nodes_;
  std::span<const std::size_t> fields_;
  std::int64_t step_rows_;
  Indices last_nodes_;  // by candidate: the node that predicts its last token
  std::vector<bool> evaluated_;
  std::int64_t predicting_nodes_ = 0;  // among the evaluated
};

}  // namespace assay::libtorch
