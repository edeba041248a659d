#pragma once

#include <algorithm>
#include <string_view>

#include "harness/record/run.h"
#include "harness/suite/method.h"

namespace assay {

// Whether the prompt and answer of `item` under `method` lack a prefill that the run's other methods have.
inline bool drops_prefill(const Run& run, const Case& item, std::string_view method) {
  return !takes_prefill(method, is_served(run.record)) && !run.suite.prefill_for(item).empty() &&
         run.record.route.takes_ids;
}

// The same for any of the run's cases.
inline bool drops_prefill(const Run& run, std::string_view method) {
  return std::ranges::any_of(run.suite.cases,
                             [&](const Case& item) { return drops_prefill(run, item, method); });
}

}  // namespace assay
