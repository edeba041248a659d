#include "runners/libtorch/methods/token_tree.h"

#include <algorithm>
#include <utility>

namespace assay::libtorch {

// In sorted order each candidate shares the most that it can with the one before it, and what it adds comes
// out depth-first.
std::vector<TreeNode> merge_into_tree(std::int64_t start, std::span<const TokenId> pending,
                                      std::span<const Candidate> candidates) {
  std::vector<TreeNode> nodes;
  for (const TokenId token : pending)
    nodes.push_back({token, start + std::ssize(nodes), std::ssize(nodes) - 1});

  std::vector<std::pair<TokenIds, std::int64_t>> sorted;
  for (const Candidate& candidate : candidates) sorted.emplace_back(input_tokens(candidate), sorted.size());
  std::ranges::sort(sorted);

  std::vector<std::size_t> path = {nodes.size() - 1};  // from the prompt's last token
  for (const auto& [tokens, index] : sorted) {
    for (std::size_t depth = 1; depth <= tokens.size(); ++depth) {
      if (depth < path.size() && nodes[path[depth]].token == tokens[depth - 1]) continue;
      path.resize(depth);
      nodes.push_back(
          {tokens[depth - 1], nodes[path.back()].position + 1, static_cast<std::int64_t>(path.back())});
      path.push_back(nodes.size() - 1);
    }
    std::size_t depth = candidates[index].context.size();
    for (const TokenId token : candidates[index].value) {
      nodes[path[depth++]].predictions.push_back({.token = token, .candidate = index});
    }
  }
  return nodes;
}

TokenIds input_tokens(const Candidate& candidate) {
  TokenIds tokens = candidate.context;
  tokens.insert(tokens.end(), candidate.value.begin(), candidate.value.end() - 1);
  return tokens;
}

void TreePass::append(const TreeNode& node, bool predicts) {
  if (predicts && !node.predictions.empty()) {
    for (Prediction prediction : node.predictions) {
      prediction.output = std::ssize(pass.outputs);
      predictions.push_back(prediction);
    }
    pass.outputs.push_back(std::ssize(pass.tokens));
  }
  pass.tokens.push_back(node.token);
  pass.positions.push_back(node.position);
}

std::vector<TreePass> plan_token_tree(std::int64_t start, std::span<const TokenId> pending,
                                      std::span<const Candidate> candidates, std::int64_t most_rows,
                                      std::span<const Group> groups) {
  const std::vector<TreeNode> nodes = merge_into_tree(start, pending, candidates);
  const std::int64_t rows = even_piece(std::ssize(nodes), most_rows);
  std::vector<TreePass> passes;
  for (const TreeNode& node : nodes) {
    const bool may_cut = uncut_end(node.position, groups) == node.position;
    if (passes.empty() || (may_cut && std::ssize(passes.back().pass.tokens) >= rows)) passes.emplace_back();
    passes.back().append(node);
  }
  return passes;
}

}  // namespace assay::libtorch
