#include "harness/measure/suite_cases.h"

#include <fmt/format.h>

#include "harness/measure/model_check.h"
#include "harness/suite/generator.h"

namespace assay {

LocalModel open_model_text(const Suite& suite, Observer& observer) {
  return ModelCheck(suite.model(), ModelParts::kTextOnly, observer).model();
}

std::size_t count_cases(const Suite& suite) {
  return suite.cases.empty() ? suite.generator->case_count() : suite.cases.size();
}

void take_cases(Suite& suite, const std::vector<std::string>& ids, std::optional<int> limit,
                Observer& observer) {
  if (!suite.cases.empty()) {
    select_cases(suite, ids, limit);
    return;
  }
  generate_cases(suite, ModelText(open_model_text(suite, observer).folder), ids, limit);
  for (const auto& [length, target] : suite.generator->lowered) {
    observer.status(fmt::format("the length {} is lowered to {}, to leave {} tokens for the answer", length,
                                target, suite.max_new_tokens));
  }
}

}  // namespace assay
