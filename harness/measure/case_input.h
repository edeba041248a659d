// What a case gives the model.
#pragma once

#include <vector>

#include "harness/suite/suite.h"
#include "harness/text/candidates.h"
#include "harness/text/model_text.h"

namespace assay {

std::vector<Turn> turns_for(const Suite& suite, const Case& item);

// A frozen case's own ids; otherwise the turns, templated and tokenised.
Prompt prompt_for(const Suite& suite, const Case& item, const ModelText& text);

CandidateEncoding encoding_of(const Suite& suite);

}  // namespace assay
