// A field's allowed values as tokens to score. docs/methods.md defines the two encodings.
#pragma once

#include <span>
#include <vector>

#include "harness/protocol/tokens.h"
#include "harness/text/fields.h"
#include "harness/text/tokenizer.h"

namespace assay {

enum class CandidateEncoding : char { kJoint, kSplit };

// One candidate for each value of each field, in order.
std::vector<Candidate> encode_candidates(const Tokenizer& tokenizer, std::span<const Field> fields,
                                         CandidateEncoding encoding);

}  // namespace assay
