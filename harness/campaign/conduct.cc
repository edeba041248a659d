#include "harness/campaign/conduct.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <map>
#include <memory>
#include <set>

#include "harness/base/interrupt.h"
#include "harness/base/strings.h"
#include "harness/base/utc_now.h"
#include "harness/campaign/board.h"
#include "harness/campaign/executor.h"
#include "harness/campaign/far_runners.h"
#include "harness/campaign/model_changes.h"
#include "harness/campaign/route_checks.h"
#include "harness/route/remote/runner_mark.h"
#include "harness/route/runner/far_side.h"

namespace assay {
namespace {

std::unique_ptr<Executor> make_executor(const Campaign& campaign, const Board& board) {
  if (!campaign.slurm) return make_local_executor();
  return make_slurm_executor(*campaign.slurm, board.folder().path(), board.open_job_ids());
}

class Conductor final : public JobListener {
 public:
  Conductor(const Campaign& campaign, std::span<const Cell> cells, const CampaignOptions& options,
            Observer& observer)
      : campaign_(&campaign),
        cells_(cells),
        options_(&options),
        observer_(&observer),
        board_(campaign, cells, options),
        far_runners_(board_.starts(), cells),
        executor_(make_executor(campaign, board_)) {}

  CampaignOutcome conduct() {
    record_start();
    std::optional<std::string> stopped_by;
    try {
      if (!campaign_->slurm) wait_for_earlier_cells();
      rule_out_outdated_runs();
      prepare_jobs();
      if (!jobs_.empty()) executor_->run(jobs_, *this);
    } catch (const InputError& error) {
      for (const std::string& what : finish(error.what()).left) observer_->warning(what);
      throw;
    } catch (const std::exception& error) {
      stopped_by = error.what();
      observer_->status(*stopped_by + "; cleaning up");
    }
    const CleanUp clean_up = finish(stopped_by);
    return {.cells = board_.entries(),
            .clean_up = clean_up,
            .stopped_by = stopped_by,
            .code = stopped_by || !clean_up.verified ? ExitCode::kEnvironment : exit_code()};
  }

  void submitted(const CellJob& job, const std::string& job_id) override {
    CellRecord& entry = board_.entry(*job.cell);
    if (entry.open_job_id == job_id) return;
    entry.job_ids.push_back(job_id);
    entry.open_job_id = job_id;
    board_.save();
  }

  void noted(const CellJob& job, std::string_view news) override {
    observer_->status(fmt::format("{}: {}", job.cell->name, news));
  }

  void ended(const CellJob& job, const std::optional<std::string>& failure) override {
    const Cell& cell = *job.cell;
    board_.update(cell);
    CellRecord& entry = board_.entry(cell);
    entry.open_job_id.reset();
    if (entry.state != CellState::kComplete && entry.state != CellState::kFailed && !interrupted()) {
      std::string cause = failure.value_or("it ended without a complete run");
      if (fs::exists(job.log)) cause += fmt::format("; see {}", job.log.string());
      board_.folder().set_failure(cell, {.cause = cause});
      board_.update(cell);
    }
    has_measured_ = has_measured_ || entry.state == CellState::kComplete;
    board_.save();
    noted(job, fmt::format("{} ({} of {}){}", name_of(entry.state), ++ended_, jobs_.size(),
                           entry.cause ? ": " + entry.cause->substr(0, entry.cause->find('\n')) : ""));
  }

 private:
  void record_start() {
    board_.starts().push_back(
        {.started_at = utc_now(),
         .arguments = Redactor().json(options_->arguments).get<std::vector<std::string>>(),
         .executor = campaign_->slurm ? "slurm" : "local",
         .runner_mark = runner_owner()});
    board_.save();
  }

  // They hold devices that this start knows nothing of.
  void wait_for_earlier_cells() {
    const std::vector<std::string> running = board_.folder().running_cells();
    if (running.empty()) return;
    observer_->status(
        fmt::format("waiting for what an earlier start left running: {}", fmt::join(running, ", ")));
    while (!board_.folder().running_cells().empty()) sleep_unless_interrupted(std::chrono::milliseconds(200));
    board_.update_all();
  }

  FileDigests ask_runner(const Cell& cell) {
    observer_->status(fmt::format("asking the route {} whether {} has changed", cell.route, cell.model));
    far_runners_.expect(cell);
    const FarSide far =
        probe_far_side(*cell.route_spec, cell.settings.model.value_or(""), execution_of(cell.settings));
    if (far.fault) {
      if (far.fault->cause == FarSideFault::Cause::kUnreachable) far_runners_.rule_out(cell.route);
      observer_->warning(fmt::format("the route {} cannot say, so its runs of {} stand: {}", cell.route,
                                     cell.model, far.fault->message));
    }
    return far.model_files;
  }

  void rule_out_outdated_runs() {
    ModelChanges changes([this](const Cell& cell) { return ask_runner(cell); });
    board_.rule_out_outdated_runs(changes);
    for (const Cell& cell : cells_) {
      if (board_.entry(cell).run) continue;
      if (const std::vector<OutdatedRun> outdated = board_.outdated_runs(cell); !outdated.empty()) {
        observer_->status(fmt::format("{}: {} since {}", cell.name, outdated.back().change,
                                      outdated.back().folder.string()));
      }
    }
  }

  void prepare_jobs() {
    std::vector<const Cell*> to_run;
    std::map<const Cell*, fs::path> finished;
    for (const Cell& cell : cells_) {
      if (const CellRecord& entry = board_.entry(cell); entry.state == CellState::kComplete) {
        finished[&cell] = entry.run.value_or("");
      } else {
        to_run.push_back(&cell);
        far_runners_.expect(cell);
      }
    }
    observer_->status(fmt::format("{}: {}, {} to run; each has its log in {}", campaign_->name,
                                  counted(cells_.size(), "cell"), to_run.size(),
                                  board_.folder().cells_folder().string()));
    const RouteChecks checks = check_routes(to_run, finished, campaign_->slurm.has_value(), *observer_);
    for (const std::string& route : checks.unreachable_routes) far_runners_.rule_out(route);
    for (const Cell* cell : to_run) {
      if (const auto failed = checks.failures.find(cell); failed != checks.failures.end()) {
        board_.folder().set_failure(*cell, failed->second);
        observer_->status(fmt::format("{}: failed: {}", cell->name, failed->second.cause));
        continue;
      }
      board_.folder().clear_failure(*cell);
      jobs_.push_back({.cell = cell,
                       .command = cell_command(*campaign_, *cell, *options_),
                       .log = fs::absolute(board_.folder().log_file(*cell)),
                       .unfinished_rows = [this, cell] { return board_.unfinished_rows(*cell); }});
    }
    board_.update_all();
    board_.save();
  }

  CleanUp clean_up() {
    CleanUp report = executor_->clean_up();
    const bool leaves_jobs = campaign_->slurm && !report.left.empty();
    if (!campaign_->slurm) {
      for (const std::string& id : board_.folder().running_cells()) {
        report.left.push_back(fmt::format("the cell {} still runs, in a process of an earlier start", id));
      }
      for (const std::string& id : board_.open_job_ids()) {
        report.left.push_back(fmt::format("job {} of an earlier start was not seen to end; ask squeue", id));
      }
    }
    if (!leaves_jobs) board_.close_jobs();
    far_runners_.end_all(report);
    report.verified = report.left.empty();
    return report;
  }

  CleanUp finish(const std::optional<std::string>& stopped_by) {
    const CleanUp report = clean_up();
    CleanUp stored = report;
    for (std::string& line : stored.left) line = board_.for_the_record(line);
    CampaignStart& start = board_.starts().back();
    start.clean_up = stored;
    if (stopped_by) start.stopped_by = board_.for_the_record(*stopped_by);
    board_.update_all();
    board_.save();
    return report;
  }

  // Exit code 2 promises that nothing was measured.
  ExitCode exit_code() {
    std::set<ExitCode> codes;
    for (const Cell& cell : cells_) {
      const CellRecord& entry = board_.entry(cell);
      if (entry.failed_requests > 0) codes.insert(ExitCode::kEnvironment);
      if (entry.state != CellState::kComplete) {
        codes.insert(board_.folder().failure(cell).value_or(CellFailure()).code);
      }
    }
    if (codes.empty()) return ExitCode::kDone;
    const bool is_mixed = codes.size() > 1 || (codes.contains(ExitCode::kBadInput) && has_measured_);
    return is_mixed ? ExitCode::kEnvironment : *codes.begin();
  }

  const Campaign* campaign_;
  std::span<const Cell> cells_;
  const CampaignOptions* options_;
  Observer* observer_;
  Board board_;
  FarRunners far_runners_;
  std::vector<CellJob> jobs_;
  std::unique_ptr<Executor> executor_;
  std::size_t ended_ = 0;
  bool has_measured_ = false;
};

}  // namespace

CampaignOutcome survey_campaign(const Campaign& campaign, std::span<const Cell> cells,
                                const CampaignOptions& options) {
  Board board(campaign, cells, options);
  ModelChanges changes;
  board.rule_out_outdated_runs(changes);
  return {.cells = board.entries()};
}

CampaignOutcome conduct_campaign(const Campaign& campaign, std::span<const Cell> cells,
                                 const CampaignOptions& options, Observer& observer) {
  const Descriptor lock = CampaignFolder(options.root, campaign.name).lock_campaign();
  return Conductor(campaign, cells, options, observer).conduct();
}

}  // namespace assay
