// When two texts count as one: a worked example gives away the answer to each of its near copies.
#pragma once

#include <string>
#include <string_view>

namespace assay {

// Two texts are near copies if, and only if, their keys are equal. The key drops letter case, spacing,
// punctuation and any leading "RE:" or "FW:", and composes accents. Digits, symbols and emoji count, and so
// does the punctuation of a text that has nothing else. No locale is consulted.
//
// Stored summaries are audited by this rule, so a change to it needs a new format version of runs.
std::string near_copy_key(std::string_view text);

}  // namespace assay
