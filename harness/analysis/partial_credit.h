// What an answer earns short of being wholly right. docs/suite-file.md gives the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/figure.h"
#include "harness/analysis/indexed_run.h"
#include "harness/analysis/intervals.h"
#include "harness/suite/leaf_match.h"

namespace assay {

struct Credit {
  LeafCounts leaves;
  LeafCounts labels;  // of the set of labels, those that are true
};

// `answer` is null if there is none. Adds to any `details`.
Credit credit_of(const IndexedRun& index, const Case& item, Json answer, LeafDetails* details = nullptr);

// Null for a row that failed or is not JSON.
Json answer_of(const Row& row);

// Empty unless the suite extracts, and `answer` is an object that is wrong.
std::vector<LeafDifference> differing_leaves(const IndexedRun& index, const Case& item, const Json& answer);

// Each is absent where it would divide by zero.
std::optional<double> precision_of(const LeafCounts& counts);
std::optional<double> recall_of(const LeafCounts& counts);
std::optional<double> f1_of(const LeafCounts& counts);

// F1 is a share too: the right leaves, counted on both sides, among all on both sides.
CaseScore f1_score(const LeafCounts& counts);

// Each of `units` is independent of the others.
Figure estimate_f1(const std::vector<LeafCounts>& units);

struct PathCredit {
  std::string path;
  LeafCounts counts;
};

struct WrongAnswer {
  std::string case_id;
  std::vector<LeafDifference> differences;  // empty if there is no object to compare
};

struct LeafQuality {
  LeafCounts overall;
  std::vector<PathCredit> paths;   // sorted
  std::vector<WrongAnswer> wrong;  // in the first repeat, in the suite's order
};

// Over all measured rows that are graded.
LeafQuality leaf_quality(const MethodOfRun& side);

// {"pointer", "expected", "given"}; null is a value, so a side that has none lacks its key.
Json differences_to_json(const std::vector<LeafDifference>& differences);
Json leaf_counts_to_json(const LeafCounts& counts);

}  // namespace assay
