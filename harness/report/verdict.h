// What to ship. docs/what-to-ship.md gives the rules.
#pragma once

#include "harness/report/pairings.h"
#include "harness/report/study.h"

namespace assay {

inline constexpr double kAsGoodAs = 0.02;

// Micro-F1 with a set of labels, and otherwise whole answers.
const Figure& accuracy_of(const Contender& contender);

Verdict reach_verdict(const Study& study, const ShipRequirements& required, Pairings& pairings);

// Each model against the control of its own run, or else against the first one.
std::vector<ControlResult> compare_with_control(const Study& study, Pairings& pairings);

}  // namespace assay
