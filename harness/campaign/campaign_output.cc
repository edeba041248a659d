#include "harness/campaign/campaign_output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/analysis/comparison_json.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/render/check_text.h"
#include "harness/render/diff_text.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

constexpr std::size_t kMostNamed = 10;

std::string render_cells(const std::string& name, const std::vector<CellRecord>& cells) {
  const bool has_jobs =
      std::ranges::any_of(cells, [](const CellRecord& cell) { return !cell.job_ids.empty(); });
  Grid table{.columns = {{"suite"}, {"model"}, {"route"}, {"state"}, {"run"}}};
  if (has_jobs) table.columns.push_back({"job"});
  std::map<std::string_view, std::size_t> counts;
  std::string remarks;
  for (const CellRecord& cell : cells) {
    table.rows.push_back(
        {cell.suite, cell.model, cell.route, std::string(name_of(cell.state)), cell.run.value_or("-")});
    if (has_jobs) table.rows.back().push_back(cell.job_ids.empty() ? "-" : cell.job_ids.back());
    ++counts[name_of(cell.state)];
    const auto remark = [&](std::string_view text) {
      remarks += printable_lines(fmt::format("{} / {} / {}: {}\n", cell.suite, cell.model, cell.route,
                                             replace_all(text, "\n", "\n  ")));
    };
    if (cell.cause) remark(*cell.cause);
    if (cell.failed_requests > 0) remark(counted(cell.failed_requests, "request") + " failed");
    for (const std::string& run : cell.abandoned_runs)
      remark("started afresh; the partial run is kept in " + run);
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [state, count] : counts) tally.push_back(fmt::format("{} {}", count, state));
  return fmt::format(
      "{}\n{}{}: {}; {}{}\n", to_terminal(table), remarks, printable(name), counted(cells.size(), "cell"),
      fmt::join(tally, ", "),
      counts.contains(name_of(CellState::kFailed)) ? "; another start tries what failed again" : "");
}

std::string render_clean_up(const CleanUp& clean_up) {
  std::string text;
  if (const std::size_t count = clean_up.stopped.size(); count > 0) {
    const std::size_t named = std::min(count, kMostNamed);
    text += fmt::format("clean-up: stopped {}{}\n", fmt::join(std::span(clean_up.stopped).first(named), ", "),
                        named < count ? fmt::format(" and {} more", count - named) : "");
  }
  for (const std::string& what : clean_up.runners) text += fmt::format("clean-up: {}\n", what);
  for (const std::string& what : clean_up.left) text += fmt::format("clean-up NOT verified: {}\n", what);
  return printable_lines(clean_up.verified ? text + "clean-up verified: nothing is left running\n" : text);
}

}  // namespace

Json campaign_to_json(const std::string& name, const CampaignOutcome& outcome, const Conclusion& conclusion) {
  std::vector<CellRecord> cells = outcome.cells;
  const auto make_absolute = [](std::string& run) { run = fs::absolute(run).lexically_normal(); };
  for (CellRecord& cell : cells) {
    if (cell.run) make_absolute(*cell.run);
    std::ranges::for_each(cell.abandoned_runs, make_absolute);
  }
  Json diffs = Json::array();
  for (const RouteDiff& diff : conclusion.diffs) {
    diffs.push_back({{"suite", diff.suite}, {"model", diff.model}});
    diffs.back().update(comparisons_to_json(diff.comparisons));
  }
  return {{"name", name},
          {"ok", outcome.code == ExitCode::kDone},
          {"cells", cells},
          {"stopped_by", outcome.stopped_by},
          {"clean_up", outcome.clean_up},
          {"diffs", diffs},
          {"tables", conclusion.tables},
          {"failures", conclusion.checked.failures},
          {"notes", conclusion.checked.notes}};
}

std::string render_campaign(const std::string& name, const CampaignOutcome& outcome,
                            const Conclusion& conclusion) {
  std::string text;
  for (const RouteDiff& diff : conclusion.diffs) {
    text += fmt::format("== {} / {}\n{}\n", printable(diff.suite), printable(diff.model),
                        render_comparisons(diff.comparisons));
  }
  text += render_cells(name, outcome.cells);
  if (outcome.clean_up) text += render_clean_up(*outcome.clean_up);
  text += render_check_result(conclusion.checked);
  if (!conclusion.tables.empty())
    text += printable(fmt::format("wrote {}", fmt::join(conclusion.tables, ", "))) + '\n';
  return text;
}

}  // namespace assay
