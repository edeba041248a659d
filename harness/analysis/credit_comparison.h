// Partial credit on the two sides of a comparison.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/analysis/partial_credit.h"
#include "harness/analysis/unit_sums.h"

namespace assay {

struct CountsPair {
  LeafCounts a;
  LeafCounts b;

  void operator+=(const CountsPair& more) {
    a += more.a;
    b += more.b;
  }
};

struct F1Comparison {
  CountsPair counts;
  Figure difference;  // b - a
};

struct CreditComparison {
  std::optional<F1Comparison> micro_f1;  // where the suite has a set of labels
  std::optional<F1Comparison> leaf_f1;   // where it extracts, as are the paths
  std::map<std::string, CountsPair> paths;
};

class CreditComparer {
 public:
  CreditComparer(const IndexedRun& a, const IndexedRun& b) : a_(&a), b_(&b) {}

  // Whether there is anything to compare.
  bool is_needed() const { return a_->extracts() || a_->has_label_set(); }

  void add(const SharedCase& item, Json answer_a, Json answer_b);
  CreditComparison take();

 private:
  const IndexedRun* a_;
  const IndexedRun* b_;
  UnitSums<CountsPair> labels_;
  UnitSums<CountsPair> leaves_;
  LeafDetails details_a_;
  LeafDetails details_b_;
};

}  // namespace assay
