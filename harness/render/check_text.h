#pragma once

#include <string>

#include "harness/base/check_result.h"
#include "harness/base/json.h"

namespace assay {

// {ok, failures, notes}
Json check_result_to_json(const CheckResult& checked);

// A line for each note, then for each failure.
std::string render_check_result(const CheckResult& checked);

}  // namespace assay
