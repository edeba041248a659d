#include "runners/libtorch/methods/frontier.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>

namespace assay::libtorch {

Frontier::Frontier(std::span<const TreeNode> nodes, std::span<const std::size_t> fields,
                   std::int64_t step_rows)
    : nodes_(nodes),
      fields_(fields),
      step_rows_(step_rows),
      last_nodes_(std::reduce(fields.begin(), fields.end())),
      evaluated_(nodes.size()) {
  for (std::int64_t node = 0; node < std::ssize(nodes); ++node) {
    for (const Prediction& prediction : nodes[node].predictions) last_nodes_[prediction.candidate] = node;
  }
}

void Frontier::mark_evaluated(std::int64_t node) {
  evaluated_[node] = true;
  predicting_nodes_ += nodes_[node].predictions.empty() ? 0 : 1;
}

// Those that could still win. A tie goes to the first listed.
std::vector<std::size_t> Frontier::open_candidates(std::size_t first, std::size_t end,
                                                   std::span<const double> sums) const {
  std::optional<std::size_t> best;
  for (std::size_t index = first; index < end; ++index) {
    if (std::isnan(sums[index])) return {};  // which the caller reports
    if (is_finished(index) && (!best || sums[index] > sums[*best])) best = index;
  }
  std::vector<std::size_t> open;
  for (std::size_t index = first; index < end; ++index) {
    const bool can_win = !best || sums[index] > sums[*best] || (sums[index] == sums[*best] && index < *best);
    if (can_win && !is_finished(index)) open.push_back(index);
  }
  return open;
}

// Where the tree forks, each way is taken to be as likely as its share of the open candidates.
std::vector<Frontier::Wish> Frontier::wishes_of(std::span<const std::size_t> open,
                                                std::span<const double> sums) const {
  struct Branch {
    double candidates = 0;
    double guess = -HUGE_VAL;
  };
  std::map<std::int64_t, Branch> branches;  // by node, so parents come first
  double highest = -HUGE_VAL;
  for (const std::size_t candidate : open) {
    highest = std::max(highest, sums[candidate]);
    for (std::int64_t node = last_nodes_[candidate]; node != Ancestry::kNone && !evaluated_[node];
         node = nodes_[node].parent) {
      Branch& branch = branches[node];
      ++branch.candidates;
      branch.guess = std::max(branch.guess, sums[candidate]);
    }
  }
  std::vector<Wish> wishes;
  for (auto& [node, branch] : branches) {
    if (const auto parent = branches.find(nodes_[node].parent); parent != branches.end()) {
      branch.guess = parent->second.guess + std::log(branch.candidates / parent->second.candidates);
    }
    wishes.push_back({branch.guess == highest ? 0 : highest - branch.guess, node});
  }
  return wishes;
}

Indices Frontier::next(std::span<const double> sums) const {
  const bool is_first = !evaluated_.front();
  std::vector<Wish> wishes;
  std::size_t first = 0;
  for (const std::size_t size : fields_) {
    const std::vector<Wish> own = wishes_of(open_candidates(first, first + size, sums), sums);
    first += size;
    // A small field costs less whole than in two further passes.
    const bool whole = is_first && std::ranges::count_if(own, &Wish::gap) <= 2 * step_rows_;
    for (const Wish& wish : own) wishes.push_back({whole ? 0 : wish.gap, wish.node});
  }
  std::ranges::stable_sort(wishes, {}, &Wish::gap);

  // The passes grow, so that a field whose values are all alike takes few. The first has the prompt to read.
  const std::int64_t width = is_first ? 0 : std::max(step_rows_, predicting_nodes_ / 2);
  Indices nodes;
  std::set<std::int64_t> taken;  // fields share nodes
  for (const auto& [gap, node] : wishes) {
    if (gap > 0 && std::ssize(nodes) >= width) break;
    if (taken.insert(node).second) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace assay::libtorch
