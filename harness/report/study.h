// Every figure that a report shows: a pure function of the runs. The sections only word and draw it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/control.h"
#include "harness/analysis/quality.h"
#include "harness/analysis/summary.h"
#include "harness/report/audited_run.h"

namespace assay {

struct StudiedRun {
  const Run* run = nullptr;
  IndexedRun index;
  CheckResult audit;
  std::string name;  // short, and unlike the others'
  Summary summary;
};

// The latencies of the cases whose schemas allow `candidates` values in all.
struct CandidateLatencies {
  std::size_t candidates = 0;
  std::vector<double> latencies_ms;
  double mean_ms = 0;
};

// One method of one run: something that could be shipped.
struct Contender {
  std::size_t run = 0;
  std::string name;                          // the method, after the run's name if there are several runs
  MethodFigures figures;                     // without a speed-up in a suite that is reported by case
  std::vector<double> latencies_ms;          // in the order measured
  std::vector<std::vector<double>> by_case;  // the same for each of the suite's cases, ascending
  std::vector<CandidateLatencies> by_candidates;  // ascending
  std::optional<MethodQuality> quality;
};

struct Matchup {
  std::size_t a = 0;  // contenders
  std::size_t b = 0;
  MethodComparison result;
};

// The two contenders that the choice comes down to, and what the evidence allows to be said of them.
struct HeadToHead {
  std::size_t matchup = 0;
  std::size_t quick = 0;  // the contender that was faster in the sample
  std::size_t other = 0;
  Figure times_as_fast;
  CasePair mean_ms;  // of `quick` and of `other`, on the cases timed under both
  bool surely_faster = false;
  // In a suite that is reported by case, the least and the greatest case's ratio stand in for an interval.
  std::optional<std::pair<double, double>> ratio_range;
  Figure accuracy_gain;  // of `quick` over `other`
  std::size_t quick_correct = 0;
  std::size_t other_correct = 0;
  std::optional<Figure> micro_f1_gain;  // with a set of labels; it then decides which is more accurate
  bool accuracy_differs = false;        // by the interval and by the corrected test

  bool quick_is_ahead() const { return micro_f1_gain.value_or(accuracy_gain).value > 0; }
};

struct ShipRequirements {
  std::optional<double> least_accuracy;
  std::optional<double> budget_ms;  // for the p95
};

// A test that a contender is not shown to pass.
struct Shortfall {
  enum class Test : char { kAudit, kGraded, kComparable, kAccuracy, kBudget, kFloor };

  Test test = Test::kAudit;
  double value = 0;
  double target = 0;
  std::optional<std::size_t> more_cases;  // that would show it, if it passes on these
};

// The most accurate contender, and another.
struct Duel {
  std::size_t holder = 0;
  std::size_t rival = 0;
  AccuracyGap gap;  // these two are of the rival, against the holder
  Figure times_as_fast;
  bool agrees = false;  // they are right on the same cases
  std::size_t more_cases = 0;
};

struct Verdict {
  ShipRequirements required;
  std::vector<std::vector<Shortfall>> shortfalls;  // by contender
  std::optional<std::size_t> ship;
  std::optional<Duel> runner_up;
  bool is_ahead = false;       // the most accurate is shown to be so, against the runner-up
  std::optional<Duel> faster;  // the one to ship in its place, or one that more cases could make that
};

struct Study {
  std::vector<StudiedRun> runs;
  std::vector<Contender> contenders;       // by run, then in the suite's order; each has a measured row
  std::vector<Matchup> matchups;           // their p-values are corrected as one family
  std::vector<std::string> notes;          // why runs could not be compared, or only loosely
  std::optional<HeadToHead> head_to_head;  // absent without two contenders that can be compared
  std::vector<ControlResult> control;
  Verdict verdict;
};

MethodOfRun side_of(const Study& study, const Contender& contender);

// `runs` is not empty, and must outlive the result.
Study study_runs(std::span<const AuditedRun> runs, const ShipRequirements& required = {});

}  // namespace assay
