#include "runners/libtorch/methods/search.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "runners/libtorch/methods/frontier.h"
#include "runners/libtorch/methods/tally.h"
#include "runners/libtorch/methods/token_tree.h"

namespace assay::libtorch {
namespace {

// The nodes that the cache holds after the prompt, whose last token is node 0.
class HeldNodes {
 public:
  // `room` holds the longest path.
  HeldNodes(std::span<const TreeNode> nodes, std::int64_t room)
      : nodes_(nodes), room_(room), growth_{.trunk_length = nodes.front().position + 1} {
    forget();
  }

  // Gives slots to as many of `wanted` as fit, and to the ancestors that they lack. Returns those nodes.
  Indices admit(const Indices& wanted) {
    Indices added;
    if (add(wanted, added)) return added;
    forget();
    added.clear();
    add(wanted, added);
    return added;
  }

  const Growth& growth() const { return growth_; }

 private:
  void forget() {
    growth_.parents.clear();
    slots_.assign(nodes_.size(), Ancestry::kNone);
    slots_.front() = nodes_.front().position;
  }

  // Returns whether all fitted.
  bool add(const Indices& wanted, Indices& added) {
    for (std::int64_t node : wanted) {
      Indices missing;
      for (; slots_[node] == Ancestry::kNone; node = nodes_[node].parent) missing.push_back(node);
      if (std::ssize(growth_.parents) + std::ssize(missing) > room_) return false;
      for (; !missing.empty(); missing.pop_back()) {
        slots_[missing.back()] = growth_.trunk_length + std::ssize(growth_.parents);
        growth_.parents.push_back(slots_[nodes_[missing.back()].parent]);
        added.push_back(missing.back());
      }
    }
    return true;
  }

  std::span<const TreeNode> nodes_;
  std::int64_t room_;
  Growth growth_;
  Indices slots_;  // by node
};

// As many as a pass of `constrained` holds, so that memory does not grow with the candidates.
std::int64_t room_for(std::span<const TreeNode> nodes, std::int64_t most_rows) {
  const std::int64_t depth =
      std::ranges::max_element(nodes, {}, &TreeNode::position)->position - nodes.front().position;
  return std::min(std::ssize(nodes) - 1, std::max(most_rows, depth));
}

}  // namespace

Scores score_by_search(const Decoder& decoder, const Cache& prefix, Pending pending,
                       std::span<const Candidate> candidates, std::span<const std::size_t> fields) {
  const Limits& limits = decoder.options().limits;
  const std::int64_t prompt_length = prefix.length() + std::ssize(pending.tokens);
  const std::int64_t most_rows = limits.rows_behind(prompt_length);
  const std::vector<TreeNode> nodes = merge_into_tree(prompt_length - 1, pending.tokens.last(1), candidates);
  const std::int64_t room = room_for(nodes, most_rows);
  Frontier frontier(nodes, fields, limits.step_rows);
  HeldNodes held(nodes, room);
  Cache cache = decoder.fork(prefix, std::ssize(pending.tokens) + room);

  std::vector<double> sums(candidates.size());
  for (Indices wanted; !(wanted = frontier.next(sums)).empty();) {
    const Indices rows = held.admit(wanted);
    Tally tally(decoder);
    TreePass planned;
    std::span<const MediaSpan> media;
    if (!frontier.is_evaluated(0)) {
      frontier.mark_evaluated(0);
      if (std::ssize(pending.tokens) + std::ssize(rows) > most_rows) {
        tally.add(decoder.extend(pending, cache), nodes.front().predictions);
      } else {
        planned.pass = Pass::run_of(prefix.length(), std::ssize(pending.tokens) - 1);
        planned.pass.tokens.assign(pending.tokens.begin(), pending.tokens.end() - 1);
        planned.append(nodes.front());
        media = pending.media;
      }
    }
    for (const std::int64_t node : rows) {
      const bool is_new = !frontier.is_evaluated(node);
      planned.append(nodes[node], is_new);
      if (is_new) frontier.mark_evaluated(node);
    }
    planned.pass.growth = held.growth();
    if (!planned.pass.tokens.empty())
      tally.add(decoder.forward(planned.pass, cache, media), planned.predictions);
    sums = tally.added_to(std::move(sums));
  }

  cache.rewind(std::min(cache.length(), prompt_length));
  Scores scores{std::move(sums), std::move(cache)};
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (!frontier.is_finished(index)) scores.bounds.push_back(index);
  }
  return scores;
}

}  // namespace assay::libtorch
