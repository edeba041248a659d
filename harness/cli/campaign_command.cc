#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/campaign/campaign_output.h"
#include "harness/campaign/cell_runs.h"
#include "harness/campaign/run_cell.h"
#include "harness/cli/commands.h"
#include "harness/cli/setting_flags.h"
#include "harness/render/printable.h"
#include "harness/render/progress.h"
#include "harness/route/remote/runner_mark.h"

namespace assay {
namespace {

struct CampaignFlags {
  std::string file;
  bool dry_run = false;
  std::optional<std::string> cell;
  std::optional<std::string> runner_mark;
  CampaignOptions options;
};

ExitCode execute_cell(const std::string& id, const Campaign& campaign, const std::vector<Cell>& cells,
                      const CampaignOptions& options, bool json) {
  const auto cell = std::ranges::find_if(
      cells, [&](const Cell& item) { return item.id == id || cell_hash(item.id) == id; });
  if (cell == cells.end()) {
    throw InputError(
        "{} has no cell \"{}\": a suite, a route or a setting may have changed; "
        "--dry-run --json gives the ids",
        campaign.file.string(), id);
  }
  ConsoleProgress progress;
  progress.status("cell " + cell->name);
  const fs::path run = fs::absolute(run_cell(campaign, *cell, options, progress)).lexically_normal();
  print(json ? dump_indented({{"run", run.string()}}) + '\n'
             : fmt::format("run: {}\n", printable(run.string())));
  return count_failed_requests(run) > 0 ? ExitCode::kEnvironment : ExitCode::kDone;
}

ExitCode execute_campaign(const CampaignFlags& flags, const Invocation& invocation) {
  if (flags.runner_mark) set_runner_owner(*flags.runner_mark);
  CampaignOptions options = flags.options;
  options.root = invocation.root;
  options.arguments = invocation.arguments;
  check_settings(options.flags, "the command line");
  if (options.supersede && (!options.is_final || trim(*options.supersede).empty())) {
    throw InputError("--supersede replaces final runs, so it needs --final and a reason");
  }
  if (flags.cell && flags.dry_run) throw InputError("--cell runs a cell, so it does not go with --dry-run");
  const Campaign campaign = read_campaign_file(flags.file);
  const std::vector<Cell> cells = plan_cells(campaign, options.flags, options.is_final);
  if (flags.cell) return execute_cell(*flags.cell, campaign, cells, options, invocation.json);

  ConsoleProgress progress;
  CampaignOutcome outcome = flags.dry_run ? survey_campaign(campaign, cells, options)
                                          : conduct_campaign(campaign, cells, options, progress);
  const Conclusion conclusion =
      flags.dry_run || outcome.stopped_by ? Conclusion() : conclude(outcome.cells, options);
  if (outcome.code == ExitCode::kDone && !conclusion.checked.failures.empty()) {
    outcome.code = ExitCode::kCheckFailed;
  }
  print(invocation.json ? dump_indented(campaign_to_json(campaign.name, outcome, conclusion)) + '\n'
                        : render_campaign(campaign.name, outcome, conclusion));
  if (outcome.stopped_by)
    throw EnvironmentError("{}; the same command goes on from here", *outcome.stopped_by);
  return outcome.code;
}

bool campaign_needs_runner(const CampaignFlags& flags) {
  return std::ranges::any_of(
      plan_cells(read_campaign_file(flags.file), flags.options.flags, flags.options.is_final),
      [](const Cell& cell) { return cell.route_spec->starts_built_runner(); });
}

}  // namespace

Action declare_campaign(Arguments& arguments) {
  const auto flags = std::make_shared<CampaignFlags>();
  arguments.positional("FILE", flags->file, "A campaign file");
  arguments.flag("--dry-run", flags->dry_run, "List the cells with their states, and start nothing");
  arguments.flag("--final", flags->options.is_final, "Make final runs, then write the tables");
  arguments.option("--supersede", "REASON", flags->options.supersede,
                   "Replace older final runs that have a cell's settings");
  declare_setting_flags(arguments, flags->options.flags);
  arguments.option("--cell", "ID", flags->cell, "Run this one cell here, as an executor does");
  arguments.option("--runner-mark", "MARK", flags->runner_mark,
                   "Given by an executor: what the campaign knows its far runners by");
  return {[flags](const Invocation& invocation) { return execute_campaign(*flags, invocation); },
          [flags](const Invocation& /*invocation*/) { return campaign_needs_runner(*flags); }};
}

}  // namespace assay
