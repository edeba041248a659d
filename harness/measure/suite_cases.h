// The part of reading a suite that needs a model's text files, and never its weights.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/observer.h"
#include "harness/hub/model_source.h"
#include "harness/suite/suite.h"

namespace assay {

// The suite's model, checked against its manifest.
LocalModel open_model_text(const Suite& suite, Observer& observer);

// Generated or not.
std::size_t count_cases(const Suite& suite);

// select_cases, after reading any pool that the suite wants. Cases that are still to be generated are
// generated, for the suite's model.
void take_cases(Suite& suite, const std::vector<std::string>& ids, std::optional<int> limit,
                Observer& observer);

// Drops the methods that need a pool from a suite that has lost its own, unless they are all that it has.
void leave_out_learners(Suite& suite, Observer& observer);

}  // namespace assay
