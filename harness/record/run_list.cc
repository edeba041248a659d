#include "harness/record/run_list.h"

#include <span>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/plain_files.h"
#include "harness/record/finals.h"
#include "harness/record/run.h"

namespace assay {
namespace {

void require_file(const fs::path& file) {
  if (!is_plain_file(file)) {
    throw InputError("{} is missing, or not a plain file", file.string());
  }
}

ListedRun look_at(const fs::path& folder, bool is_final) {
  throw_if_interrupted();
  ListedRun run{.folder = folder, .is_final = is_final};
  try {
    run.record = read_run_record(folder);
    require_file(folder / kSuiteFile);
    require_file(folder / kRowsFile);
    const bool sealed = is_sealed(folder);
    if (sealed) require_file(folder / kSummaryFile);
    run.state = sealed ? RunState::kComplete : RunState::kUnfinished;
  } catch (const InputError& error) {
    run.error = error.what();
  }
  return run;
}

void mark_superseded(std::span<ListedRun> runs) {
  std::vector<RunRecord> successors;
  for (const ListedRun& run : runs) {
    if (run.is_final && run.record && run.record->supersedes) successors.push_back(*run.record);
  }
  for (ListedRun& run : runs) {
    if (!run.is_final || run.state == RunState::kUnreadable) continue;
    if (const RunRecord* successor = find_successor(*run.record, successors)) {
      run.state = RunState::kSuperseded;
      run.superseded_by = successor->name;
    }
  }
}

}  // namespace

std::vector<ListedRun> survey_runs(const fs::path& root) {
  std::vector<ListedRun> runs;
  for (const fs::path& folder : runs_by_age(root)) {
    runs.push_back(look_at(folder, folder.parent_path().parent_path().filename() == "final"));
  }
  mark_superseded(runs);
  return runs;
}

std::optional<std::string> successor_of(const fs::path& folder, const RunRecord& record) {
  const std::optional<Place> place = place_of(folder);
  if (!record.is_final || !place) return std::nullopt;
  const std::vector<RunRecord> finals = read_finals_at(*place);
  const RunRecord* successor = find_successor(record, finals);
  return successor == nullptr ? std::nullopt : std::optional(successor->name);
}

}  // namespace assay
