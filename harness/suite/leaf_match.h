// Holds a value against the expected one, leaf by leaf. A leaf is a string, a number or a boolean: null and
// an empty list say that there is nothing, and earn nothing.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "harness/suite/grading_rules.h"

namespace assay {

struct LeafCounts {
  std::size_t right = 0;
  std::size_t given = 0;
  std::size_t expected = 0;

  void operator+=(const LeafCounts& more) {
    *this = {right + more.right, given + more.given, expected + more.expected};
  }
};

struct LeafDifference {
  std::string
      pointer;  // into the expected answer; "-" stands for an item that an unordered list has too many
  std::optional<Json> expected;
  std::optional<Json> given;
};

struct LeafDetails {
  std::map<std::string, LeafCounts> by_path;  // a path is a pointer with * for each index
  std::vector<LeafDifference> differences;
};

struct LeafMatch {
  LeafCounts counts;
  bool is_equal = true;

  void operator+=(const LeafMatch& more) {
    counts += more.counts;
    is_equal = is_equal && more.is_equal;
  }
};

// Puts each unordered list in `value` into an order of its items' own.
void sort_unordered(Json& value, const RulePlace& rules);

// For the member `name` of an answer; `given` is null if the answer lacks it. Adds to `details`, unless that
// is null. No result depends on the order of a given list that is unordered.
LeafMatch match_field(const std::string& name, const Json& expected, const Json* given,
                      const RulePlace& answer, LeafDetails* details);

}  // namespace assay
