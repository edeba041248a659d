#include "harness/campaign/board.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "harness/record/run.h"
#include "harness/record/schedule.h"
#include "harness/route/remote/far_names.h"

namespace assay {

Board::Board(const Campaign& campaign, std::span<const Cell> cells, const CampaignOptions& options)
    : cells_(cells),
      root_(options.root.lexically_normal()),
      folder_(options.root, campaign.name),
      index_(options.root, options.is_final),
      record_(read_campaign_record(folder_.record_file())) {
  record_.name = campaign.name;
  std::map<std::string, CellRecord> stored;
  for (std::vector<CellRecord>* list : {&record_.cells, &record_.earlier_cells}) {
    for (const CellRecord& old : std::exchange(*list, {})) stored[old.id] = old;
  }
  for (const Cell& cell : cells) {
    CellRecord planned{
        .id = cell.id, .suite = cell.suite, .model = cell.model, .route = cell.route, .group = cell.group};
    if (const auto old = stored.extract(cell.id)) {
      planned.job_ids = old.mapped().job_ids;
      planned.open_job_id = old.mapped().open_job_id;
    }
    record_.cells.push_back(std::move(planned));
  }
  for (const auto& [id, old] : stored) record_.earlier_cells.push_back(old);
  update_all();
}

CellRecord& Board::entry(const Cell& cell) {
  return record_.cells[static_cast<std::size_t>(&cell - cells_.data())];
}

void Board::update(const Cell& cell) {
  index_.refresh(cell.suite);
  read_state(cell);
}

void Board::update_all() {
  std::set<std::string_view> refreshed;
  for (const Cell& cell : cells_) {
    if (refreshed.insert(cell.suite).second) index_.refresh(cell.suite);
    read_state(cell);
  }
}

void Board::rule_out_outdated_runs(ModelChanges& changes) {
  for (const Cell& cell : cells_) {
    index_.rule_out_outdated(cell, changes);
    read_state(cell);
  }
}

void Board::read_state(const Cell& cell) {
  CellRecord& record = entry(cell);
  const CellRuns runs = index_.find(cell);
  record.run = runs.current;
  record.abandoned_runs.assign(runs.abandoned.begin(), runs.abandoned.end());
  record.cause.reset();
  record.failed_requests = 0;
  if (runs.is_complete && runs.current) {
    record.state = CellState::kComplete;
    record.failed_requests = count_failed_requests(*runs.current);
  } else if (folder_.is_running(cell)) {
    record.state = CellState::kRunning;
  } else if (const std::optional<CellFailure> failure = folder_.failure(cell)) {
    record.state = CellState::kFailed;
    record.cause = failure->cause;
  } else {
    record.state = runs.current ? CellState::kInterrupted : CellState::kPending;
  }
}

std::optional<std::size_t> Board::unfinished_rows(const Cell& cell) {
  index_.refresh(cell.suite);
  const CellRuns runs = index_.find(cell);
  if (runs.is_complete) return std::nullopt;
  if (!runs.current) return 0;
  try {
    return count_measured(read_run(*runs.current).rows);
  } catch (const InputError&) {
    return 0;  // the cell's own job reports the damage
  }
}

std::vector<std::string> Board::open_job_ids() const {
  std::vector<std::string> ids;
  for (const std::vector<CellRecord>* list : {&record_.cells, &record_.earlier_cells}) {
    for (const CellRecord& cell : *list) {
      if (cell.open_job_id) ids.push_back(*cell.open_job_id);
    }
  }
  return ids;
}

void Board::close_jobs() {
  for (std::vector<CellRecord>* list : {&record_.cells, &record_.earlier_cells}) {
    for (CellRecord& cell : *list) cell.open_job_id.reset();
  }
}

std::string Board::for_the_record(std::string_view message) const {
  return redactor_.text(without_far_names(message));
}

void Board::save() const {
  CampaignRecord stored = record_;
  const auto shorten = [&](std::string& run) { run = fs::path(run).lexically_relative(root_); };
  for (CellRecord& cell : stored.cells) {
    if (cell.run) shorten(*cell.run);
    std::ranges::for_each(cell.abandoned_runs, shorten);
    if (cell.cause) cell.cause = for_the_record(*cell.cause);
  }
  write_file_atomically(folder_.record_file(), dump_indented(stored) + '\n');
}

}  // namespace assay
