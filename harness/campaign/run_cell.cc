#include "harness/campaign/run_cell.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <string_view>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/campaign/campaign_folder.h"
#include "harness/campaign/cell_runs.h"
#include "harness/campaign/model_changes.h"
#include "harness/measure/new_run.h"
#include "harness/measure/resume.h"
#include "harness/measure/resume_command.h"
#include "harness/measure/same_setup.h"
#include "harness/record/run_list.h"
#include "harness/route/runner/far_side.h"

namespace assay {
namespace {

std::optional<std::string> reason_to_supersede(const CellRuns& runs, const CampaignOptions& options) {
  if (!options.is_final) return std::nullopt;
  const auto still_stands = [](const fs::path& run) { return !successor_of(run, read_run_record(run)); };
  for (const OutdatedRun& run : runs.outdated) {
    if (still_stands(run.folder)) return options.supersede.value_or(run.change);
  }
  if (std::ranges::any_of(runs.abandoned, still_stands))
    return "it was interrupted, and its cell came back on other hardware or software";
  return options.supersede;
}

fs::path start_afresh(const Cell& cell, const CellRuns& runs, const CampaignOptions& options,
                      Observer& observer) {
  const RunOptions run{.suite = cell.suite_file,
                       .root = options.root,
                       .flags = cell.choices,
                       .route = *cell.route_spec,
                       .is_final = options.is_final,
                       .supersede = reason_to_supersede(runs, options),
                       .may_supersede_nothing = true,
                       .arguments = options.arguments};
  return measure_suite(run, observer).folder;
}

fs::path complete(const Cell& cell, const CampaignOptions& options, Observer& observer) {
  RunIndex index(options.root, options.is_final);
  index.refresh(cell.suite);
  ModelChanges changes([](const Cell& far) {
    return probe_far_side(*far.route_spec, far.settings.model.value_or(""), execution_of(far.settings))
        .model_files;
  });
  index.rule_out_outdated(cell, changes);
  const CellRuns runs = index.find(cell);
  for (const OutdatedRun& outdated : runs.outdated) {
    if (!is_sealed(outdated.folder)) abandon_run(outdated.folder, outdated.change);
  }
  if (!runs.current) return start_afresh(cell, runs, options, observer);
  const fs::path& run = *runs.current;
  if (runs.is_complete) return run;
  try {
    observer.status(fmt::format("resuming {}", run.string()));
    return resume_run({run, cell.settings.model, *cell.route_spec, options.arguments, cell.suite_file},
                      observer)
        .folder;
  } catch (const SetupChanged& changed) {
    observer.warning(
        fmt::format("{}; {} is kept, and the cell starts afresh", changed.change(), run.string()));
    abandon_run(run, changed.change());
  } catch (const InputError& error) {
    throw InputError("cannot resume {} (without that folder the cell starts afresh): {}", run.string(),
                     error.what());
  }
  return start_afresh(cell, index.find(cell), options, observer);
}

CellFailure failure_from(const std::exception& error) {
  return {exit_code_of(error), std::string(without_resume_advice(error.what()))};
}

}  // namespace

fs::path run_cell(const Campaign& campaign, const Cell& cell, const CampaignOptions& options,
                  Observer& observer) {
  const CampaignFolder folder(options.root, campaign.name);
  const Descriptor lock = folder.lock_cell(cell);
  folder.clear_failure(cell);
  try {
    return complete(cell, options, observer);
  } catch (const std::exception& error) {
    if (!interrupted()) folder.set_failure(cell, failure_from(error));
    throw;
  }
}

}  // namespace assay
