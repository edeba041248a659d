#include "harness/measure/case_input.h"

namespace assay {

std::vector<Turn> turns_for(const Suite& suite, const Case& item) {
  return build_turns(suite.instruction, *item.schema, *item.examples, item.context);
}

Prompt prompt_for(const Suite& suite, const Case& item, const ModelText& text) {
  return item.frozen ? *item.frozen : text.encode_prompt(turns_for(suite, item), suite.prefill);
}

CandidateEncoding encoding_of(const Suite& suite) {
  return suite.candidate_encoding() == "split" ? CandidateEncoding::kSplit : CandidateEncoding::kJoint;
}

}  // namespace assay
