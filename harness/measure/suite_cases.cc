#include "harness/measure/suite_cases.h"

#include <fmt/format.h>

#include <vector>

#include "harness/measure/model_check.h"
#include "harness/suite/generator.h"
#include "harness/suite/pool.h"

namespace assay {

LocalModel open_model_text(const Suite& suite, Observer& observer) {
  const VouchedModel model = open_model(suite.model(), ModelParts::kTextOnly, observer);
  if (model.is_vouched_for()) verify_model(model, ModelParts::kTextOnly);
  return model.local;
}

std::size_t count_cases(const Suite& suite) {
  return suite.cases.empty() ? suite.generator->case_count() : suite.cases.size();
}

void leave_out_learners(Suite& suite, Observer& observer) {
  std::vector<std::string> methods = suite.methods();
  if (suite.pool_source || (!suite.pool && !suite.frozen) || std::erase_if(methods, needs_pool) == 0 ||
      methods.empty())
    return;
  observer.warning(fmt::format(
      "\"{}\" is left out: it learns from a pool, and neither a run nor a frozen suite keeps one", kWords));
  suite.settings.methods = methods;
}

void take_cases(Suite& suite, const std::vector<std::string>& ids, std::optional<int> limit,
                Observer& observer) {
  if (!suite.cases.empty()) {
    read_pool(suite, observer);
    select_cases(suite, ids, limit);
    note_nearest_rows(suite);
    return;
  }
  generate_cases(suite, ModelText(open_model_text(suite, observer).folder), ids, limit);
  for (const auto& [length, target] : suite.generator->lowered) {
    observer.status(fmt::format("the length {} is lowered to {}, to leave {} tokens for the answer", length,
                                target, suite.max_new_tokens));
  }
}

}  // namespace assay
