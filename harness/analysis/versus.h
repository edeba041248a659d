// The rounds of `assay versus`, added up as they come.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/margin_gate.h"
#include "harness/base/check_result.h"

namespace assay {

// Keeps no run.
class VersusTally {
 public:
  // Throws InputError if the runs cannot be compared, or ask other questions than the first round's.
  void add_round(const NamedRun& a, const NamedRun& b);

  std::size_t rounds() const { return rounds_; }
  bool has_enough_rounds(double margin) const;

  // These two need a round. The counts and changes are the first round's; the latency ratio and the
  // difference in accuracy are over all.
  RunComparison comparison() const;
  CheckResult check(const Margins& margins) const;

 private:
  struct CaseTally {
    std::size_t unit = 0;
    std::vector<CasePair> latencies;  // of the rounds in which a side answered it
  };

  struct MethodTally {
    std::map<std::string, CaseTally> cases;
    std::vector<CaseScore> gains;
    Caveats caveats;
    std::size_t only_a_failed = 0;  // cases, in each round anew
    std::size_t only_b_failed = 0;
  };

  RoundsRatio ratio_of(const MethodComparison& first) const;

  std::size_t rounds_ = 0;
  RunComparison first_;
  std::string questions_;
  std::map<std::string, MethodTally> methods_;
};

}  // namespace assay
