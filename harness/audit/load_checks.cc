#include <fmt/format.h>

#include <span>

#include "harness/analysis/load_figures.h"
#include "harness/audit/run_checks.h"
#include "harness/record/arrivals.h"
#include "harness/record/schedule.h"

namespace assay {

std::optional<std::string> load_fault(const Run& run) {
  if (!run.record.load) return std::nullopt;
  const std::vector<LoadLevel>& levels = run.record.load->levels;
  if (!levels.empty() && count_measured(run.rows) != Schedule(run.suite).size())
    return "has levels of load before the end of its unloaded pass";
  if (std::optional<std::string> departure = find_load_departure(run)) return departure;

  const IndexedRun index(run);
  const std::vector<LevelFigures> all = load_figures(index).levels;
  std::size_t ended = 0;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const std::optional<LoadLevel> due = next_level(index, std::span(all).first(ended));
    if (!due || due->method != levels[i].method || due->rate != levels[i].rate)
      return fmt::format("level {} is not the one that the rates, or the search, have there", i);
    if (levels[i].ended_by) ++ended;
  }
  if (const std::optional<LoadLevel> due = run.sealed ? next_level(index, all) : std::nullopt)
    return "lacks the level of " + level_name(due->method, due->rate);
  return std::nullopt;
}

}  // namespace assay
