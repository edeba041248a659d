#pragma once

#include <string>
#include <vector>

#include "harness/base/json.h"

namespace assay {

// What a check found. Notes never fail it.
struct Verdict {
  std::vector<std::string> failures;
  std::vector<std::string> notes;
};

// {ok, failures, notes}
Json verdict_to_json(const Verdict& verdict);

// A line for each note, then for each failure.
std::string render_verdict(const Verdict& verdict);

}  // namespace assay
