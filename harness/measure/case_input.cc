#include "harness/measure/case_input.h"

#include <span>

#include "harness/suite/case_media.h"
#include "harness/suite/pool.h"

namespace assay {

std::vector<Turn> turns_for(const Suite& suite, const Case& item) {
  std::vector<Turn> turns = turns_of(suite, item);
  turns.back().media = media_kinds(item);
  return turns;
}

Prompt prompt_for(const Suite& suite, const Case& item, const ModelText& text) {
  return item.frozen ? *item.frozen : text.encode_prompt(turns_for(suite, item), suite.prefill_for(item));
}

Prompt prompt_before_prefill(const Suite& suite, const Case& item, const ModelText& text) {
  if (!item.frozen) return text.encode_prompt(turns_for(suite, item), "");
  Prompt prompt = *item.frozen;
  const std::string& prefill = suite.prefill_for(item);
  for (std::size_t cut = 0; cut <= prefill.size() && cut < prompt.ids.size(); ++cut) {
    if (text.tokenizer().decode(std::span(prompt.ids).last(cut)) != prefill) continue;
    prompt.ids.resize(prompt.ids.size() - cut);
    return prompt;
  }
  throw InputError(
      "on a server the method grammar takes no prefill, and in the frozen ids one token spans the prefill's "
      "start; freeze the suite with \"prefill\": \"\"");
}

CandidateEncoding encoding_of(const Suite& suite) {
  return suite.candidate_encoding() == "split" ? CandidateEncoding::kSplit : CandidateEncoding::kJoint;
}

}  // namespace assay
