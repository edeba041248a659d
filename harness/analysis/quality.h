// How good a run's answers and probabilities are, field by field: a pure function of its suite and measured
// rows, in any order. None of it is stored. docs/statistics.md gives the rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/calibration.h"
#include "harness/analysis/figure.h"
#include "harness/analysis/indexed_run.h"
#include "harness/analysis/partial_credit.h"
#include "harness/base/json.h"

namespace assay {

// How often `expected` was answered with `given`. Right answers are here too.
struct Confusion {
  Json expected;
  std::optional<Json> given;  // absent for an invalid answer: failed, unparsable, missing or not allowed
  std::size_t count = 0;
  bool correct = false;
};

// What another rule would have made of the same scores.
struct Alternative {
  double accuracy = 0;
  std::size_t changed = 0;  // answers that differ from the summed log-likelihood's
  std::size_t correct_to_wrong = 0;
  std::size_t wrong_to_correct = 0;
  std::optional<double> macro_f1;
  std::vector<Confusion> confusions;  // what it would have chosen; empty in `overall`
};

// Of a scoring method. Failed rows have no probabilities: they count, as wrong, only in the alternatives.
struct ScoreQuality {
  Calibration calibration;
  double median_margin = 0;
  double median_allowed = 0;             // see kLowAllowedProbability
  std::optional<Alternative> per_token;  // absent if the rows lack token counts
  Alternative per_byte;
};

// Where some scores are only upper bounds, so is their sum. The winner's probability is then known only from
// below, which can rank answers but says nothing of calibration.
struct BoundedScores {
  double median_least_confidence = 0;
  double median_most_allowed = 0;
  std::vector<CoveragePoint> coverage;  // by the least confidence
};

// One field, or all of them pooled. An answer is one graded field of one row.
struct FieldQuality {
  std::string name;  // empty in `overall`
  std::size_t cases = 0;
  std::size_t answers = 0;
  std::size_t invalid = 0;

  Figure accuracy;
  // A lone case's label is its own majority. So these three are absent for such a field, and the last two for
  // any pool that holds one.
  std::optional<Json> majority_label;  // absent in `overall`
  std::optional<double> floor;         // the accuracy of always giving each field's most common label
  Figure over_floor;                   // accuracy less floor, paired by case
  std::optional<double> macro_f1;      // in `overall`, the mean of the fields'
  std::vector<Confusion> confusions;   // the most frequent first; empty in `overall`

  std::optional<ScoreQuality> scores;  // absent without scores, or if any is a bound
  std::optional<BoundedScores> bounded_scores;
};

struct MethodQuality {
  std::string method;
  FieldQuality overall;
  std::vector<FieldQuality> fields;   // as the suite first expects them
  std::optional<LeafQuality> leaves;  // where the suite extracts
  std::vector<std::string> warnings;  // sentences that name the method; they may hold the user's field names
};

struct Quality {
  std::vector<MethodQuality> methods;  // in the suite's order; only those with a graded answer
};

Quality quality_of(const IndexedRun& index);

struct Mistake {
  const FieldQuality* field = nullptr;
  const Confusion* confusion = nullptr;
};

// The wrong answers of all fields, the most frequent first. They point into `method`.
std::vector<Mistake> commonest_mistakes(const MethodQuality& method);

// {"methods": {name: {"overall": ..., "fields": {name: ...}, "warnings": [...]}}}
Json quality_to_json(const Quality& quality);

}  // namespace assay
