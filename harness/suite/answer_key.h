// What counts as the right answer to each of a suite's cases. Stored runs are graded again by these rules, so
// they can change only with the run format.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/suite/leaf_match.h"
#include "harness/suite/suite.h"
#include "harness/text/schema_shape.h"

namespace assay {

struct FieldMatch {
  LeafMatch match;
  std::optional<Json> given;  // absent if the answer lacks a field that it must have
  bool is_omitted = false;    // then `given` is the default
};

// The suite must outlive it, and each `item` be one of its cases. Safe to share between threads.
class AnswerKey {
 public:
  explicit AnswerKey(const Suite& suite);

  // One for each of the case's expected fields. `answer` is null if there is none. Adds to any `details`.
  std::vector<FieldMatch> match(const Case& item, Json answer, LeafDetails* details = nullptr) const;

  // With each unordered list sorted, so that two orders of one value are the same.
  Json in_own_order(const std::string& field, Json value) const;

 private:
  RulePlace rules_;
  std::unordered_map<const Json*, SchemaShape> with_optional_;  // by schema
};

// The case's schema as the suite's runs read it.
Json schema_as_read(const Suite& suite, const Case& item);

}  // namespace assay
