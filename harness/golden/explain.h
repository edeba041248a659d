// Why two sequences differ: a near tie, or a layer that computes something else.
#pragma once

#include <cstddef>
#include <optional>

#include "harness/golden/golden_file.h"
#include "harness/golden/rounding.h"

namespace assay {

// Nothing if they are equal; the shorter one's length if it is the start of the other.
std::optional<std::size_t> first_difference(const TokenIds& a, const TokenIds& b);

// A token's logit on each side; absent where it is not among that side's best.
struct Rival {
  TokenId token = 0;
  std::optional<double> expected_logit;
  std::optional<double> found_logit;
};

struct Contest {
  Rival expected;
  Rival found;
  // The larger of the winners' leads over the other token; a least value if a logit is absent.
  double margin = 0;
  double explained = 0;  // the most that rounding accounts for
  bool near_tie = false;
};

struct Departure {
  std::optional<std::size_t> layer;  // from 0, as in the weights' names; absent for the decoder's input
  std::size_t step = 0;
  double distance = 0;
  double explained = 0;
  bool in_float32 = false;  // which a 16-bit file was run again in
};

struct Explanation {
  bool has_details = false;        // if not, nothing below is filled in
  std::optional<Contest> contest;  // at the first token that differs
  bool same_depth = true;          // if not, no fingerprints are compared
  std::optional<Departure> departure;
  double largest_distance = 0;
  double explained_there = 0;
};

// Looks no further than the first differing token: after it the two sides read different text.
Explanation explain(const Sequence& expected, const Sequence& found, const Rounding& rounding);

}  // namespace assay
