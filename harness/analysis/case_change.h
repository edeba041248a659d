// How one case's answer differs between two rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/analysis/indexed_run.h"
#include "harness/base/json.h"
#include "harness/record/row.h"
#include "harness/suite/suite.h"

namespace assay {

// The value in the text of an answer to a case, if it has one.
using AnswerReader = std::function<std::optional<Json>(const Case&, std::string_view)>;

inline std::optional<Json> read_strictly(const Case& /*item*/, std::string_view text) {
  return try_parse_json(text);
}

struct FieldSide {
  std::optional<Json> value;     // absent if the answer lacks the field
  std::optional<bool> correct;   // absent if the case does not grade it
  std::optional<double> margin;  // of a scoring method: see decision_margin
  bool margin_is_least = false;  // the runner-up's score may be only a bound
};

struct FieldFlip {
  std::string field;
  FieldSide a;
  FieldSide b;
  bool fragile = false;  // a margin is inside its run's tolerance
};

struct AnswerSide {
  std::string case_id;
  std::string text;
  std::optional<bool> correct;
  std::optional<std::string> error;
  std::vector<LeafDifference> leaves;  // from the expected answer, where the suite extracts
};

struct CaseChange {
  AnswerSide a;
  AnswerSide b;
  Json expected;
  bool correct_to_wrong = false;
  bool wrong_to_correct = false;
  bool answer_changed = false;                  // by parsed value; by text if neither side has one
  bool token_equal = false;                     // never true of a failed request
  std::optional<std::size_t> first_difference;  // an index into the ids, if ids were compared
  std::vector<FieldFlip> fields;
};

struct ChangeRules {
  bool ids_comparable = true;
  std::optional<double> tolerance_a;  // on a log-likelihood
  std::optional<double> tolerance_b;
  AnswerReader read_answer = read_strictly;
};

// Nothing if the rows agree in tokens, answer and grade. The grades are taken as the rows have them;
// the fields have none yet.
std::optional<CaseChange> find_change(const Case& item, const Row& a, const Row& b, const ChangeRules& rules);

// The best value's log-likelihood less the runner-up's. Absent if the row scored no two values of the field.
std::optional<double> decision_margin(const Row& row, std::string_view field);

bool is_fragile(std::optional<double> margin_a, std::optional<double> margin_b, const ChangeRules& rules);

// Says of each side of `change` which fields are right, and which leaves are not.
void grade_change(const IndexedRun& a, const IndexedRun& b, const SharedCase& item, const ChangeRules& rules,
                  CaseChange& change);

// A case whose repeats disagree within one run.
struct UnstableCase {
  std::string case_id;
  std::vector<int> repeats;     // those whose tokens differ from the first's that did not fail
  bool answer_changed = false;  // in any of them
};

// In the suite's order.
std::vector<UnstableCase> unstable_cases(const MethodOfRun& side, const AnswerReader& reader = read_strictly);

}  // namespace assay
