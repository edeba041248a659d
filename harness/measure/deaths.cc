#include "harness/measure/deaths.h"

#include <algorithm>

namespace assay {
namespace {

// The latest sitting before `end` that ended with `request` in flight, or -1.
int death_before(const Run& run, const FatalRequest& request, int end) {
  for (int index = end - 1; index >= 0; --index) {
    const Sitting& sitting = run.record.sittings[index];
    if (sitting.fatal_request == request || std::ranges::count(sitting.suspects, request) > 0) return index;
  }
  return -1;
}

int last_sitting(const Run& run) { return static_cast<int>(run.record.sittings.size()) - 1; }

}  // namespace

bool was_at_an_earlier_death(const Run& run, const FatalRequest& request) {
  return death_before(run, request, last_sitting(run)) >= 0;
}

std::vector<FatalRequest> find_killers(const Run& run) {
  std::vector<FatalRequest> killers;
  for (int second = 0; second <= last_sitting(run); ++second) {
    const std::optional<FatalRequest>& request = run.record.sittings[second].fatal_request;
    const int first = request ? death_before(run, *request, second) : -1;
    const auto answers_it = [&](const Row& row) {
      return row.sitting > first && !row.error && row.case_id == request->case_id &&
             row.method == request->method;
    };
    if (first >= 0 && std::ranges::none_of(run.rows, answers_it)) killers.push_back(*request);
  }
  return killers;
}

std::vector<FatalRequest> find_open_suspects(const Run& run) {
  const int went_on_in = run.rows.empty() ? 0 : run.rows.back().sitting;
  for (int index = last_sitting(run); index >= went_on_in; --index) {
    std::vector<FatalRequest> suspects = run.record.sittings[index].suspects;
    if (suspects.empty()) continue;
    for (const FatalRequest& killer : find_killers(run)) std::erase(suspects, killer);
    return suspects;
  }
  return {};
}

}  // namespace assay
