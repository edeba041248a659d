#include "harness/analysis/credit_comparison.h"

#include <utility>
#include <vector>

namespace assay {
namespace {

F1Comparison compare_f1(const std::vector<CountsPair>& units) {
  F1Comparison result;
  std::vector<ScorePair> scores;
  for (const CountsPair& unit : units) {
    result.counts += unit;
    if (f1_of(unit.a) || f1_of(unit.b)) scores.push_back({f1_score(unit.a), f1_score(unit.b)});
  }
  result.difference = estimate_share_difference(std::move(scores));
  result.difference.count = units.size();
  return result;
}

}  // namespace

void CreditComparer::add(const SharedCase& item, Json answer_a, Json answer_b) {
  const bool by_path = a_->extracts();
  const Credit a = credit_of(*a_, *item.a, std::move(answer_a), by_path ? &details_a_ : nullptr);
  const Credit b = credit_of(*b_, *item.b, std::move(answer_b), by_path ? &details_b_ : nullptr);
  details_a_.differences.clear();
  details_b_.differences.clear();
  labels_.add(a_->unit_of(*item.a), {a.labels, b.labels});
  leaves_.add(a_->unit_of(*item.a), {a.leaves, b.leaves});
}

CreditComparison CreditComparer::take() {
  CreditComparison result;
  if (a_->has_label_set() && b_->has_label_set()) result.micro_f1 = compare_f1(labels_.take());
  if (a_->extracts()) result.leaf_f1 = compare_f1(leaves_.take());
  for (const auto& [path, counts] : details_a_.by_path) result.paths[path].a = counts;
  for (const auto& [path, counts] : details_b_.by_path) result.paths[path].b = counts;
  return result;
}

}  // namespace assay
