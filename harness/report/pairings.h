// Which of a study's contenders can be compared, and on which cases.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "harness/report/study.h"

namespace assay {

// Works out the cases that two runs share when first asked. What limits a comparison goes to the study's
// notes.
class Pairings {
 public:
  explicit Pairings(Study& study) : study_(&study) {}

  // Empty for runs that cannot be compared. `i` is not after `j`.
  std::span<const SharedCase> of(std::size_t i, std::size_t j);

  // Of two contenders, the earlier as a. Nothing if they share no measured case.
  std::optional<MethodComparison> compare(std::size_t i, std::size_t j);

 private:
  std::vector<SharedCase> pair(std::size_t i, std::size_t j);

  Study* study_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<SharedCase>> shared_;
};

// By the interval; between two runs, only for different set-ups on one machine and by more than runs drift.
bool is_surely_faster(const Study& study, std::size_t quick, std::size_t other, const Figure& times_as_fast);

}  // namespace assay
