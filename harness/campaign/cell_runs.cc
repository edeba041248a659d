#include "harness/campaign/cell_runs.h"

#include <fmt/format.h>

#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/campaign/model_changes.h"
#include "harness/provenance/redact.h"
#include "harness/record/run.h"
#include "harness/record/run_writer.h"

namespace assay {
namespace {

constexpr std::string_view kAbandoned = "abandoned: ";

// A run that cannot be read is no cell's; `audit` and `list` say what is wrong with it.
std::optional<RunRecord> try_read_record(const fs::path& run) {
  try {
    return read_run_record(run);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<std::string> hash_of_its_cell(const RunRecord& record) {
  constexpr std::string_view kJoined = "--cell=";
  const std::vector<std::string>& arguments = record.sittings.front().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].starts_with(kJoined) || (i > 0 && arguments[i - 1] == "--cell")) {
      return std::string(cell_hash(arguments[i]));
    }
  }
  return std::nullopt;
}

bool is_abandoned(const RunRecord& record) {
  return record.sittings.back().stopped_by.value_or("").starts_with(kAbandoned);
}

}  // namespace

RunIndex::RunIndex(const fs::path& root, bool is_final) : folder_(runs_folder(root, is_final)) {}

void RunIndex::refresh(const std::string& suite) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / suite, absent)) {
    const fs::path& run = entry.path();
    if (run.filename().string().starts_with('.') || seen_.contains(run)) continue;
    const std::optional<RunRecord> record = try_read_record(run);
    if (!record) continue;
    seen_.insert(run);
    if (const std::optional<std::string> hash = hash_of_its_cell(*record)) runs_by_hash_[*hash].insert(run);
  }
}

void RunIndex::rule_out_outdated(const Cell& cell, ModelChanges& changes) {
  const auto found = runs_by_hash_.find(cell_hash(cell.id));
  if (found == runs_by_hash_.end()) return;
  for (const fs::path& run : found->second) {
    const std::optional<RunRecord> record = try_read_record(run);
    if (!record) continue;
    if (const std::optional<std::string> change = changes.since(record->model, cell))
      change_by_run_[run] = *change;
    if (!record->supersedes) continue;
    // The tables have dropped such a run, even if its weights are back.
    for (const std::string& older : record->supersedes->runs) {
      change_by_run_.try_emplace(run.parent_path() / older, "the model changed, and changed back");
    }
  }
}

CellRuns RunIndex::find(const Cell& cell) const {
  CellRuns runs;
  const auto found = runs_by_hash_.find(cell_hash(cell.id));
  if (found == runs_by_hash_.end()) return runs;
  for (const fs::path& run : found->second) {
    const bool sealed = is_sealed(run);
    const std::optional<RunRecord> unsealed = sealed ? std::nullopt : try_read_record(run);
    if (!sealed && !unsealed) continue;
    if (unsealed && is_abandoned(*unsealed)) {
      runs.abandoned.push_back(run);
    } else if (const auto change = change_by_run_.find(run); change != change_by_run_.end()) {
      runs.outdated.push_back({run, change->second});
    } else if (sealed || !runs.is_complete) {
      runs.current = run;
      runs.is_complete = sealed;
    }
  }
  return runs;
}

void abandon_run(const fs::path& run, std::string_view reason) {
  const RunWriter writer = RunWriter::reopen(run);
  RunRecord record = read_run_record(run);
  std::optional<std::string>& stopped_by = record.sittings.back().stopped_by;
  stopped_by =
      fmt::format("{}{}, so its campaign started the cell afresh{}", kAbandoned, Redactor().text(reason),
                  stopped_by ? "; it had stopped with: " + *stopped_by : "");
  writer.replace_record(record);
}

std::size_t count_failed_requests(const fs::path& run) {
  const Json summary = read_json_file(run / kSummaryFile);
  std::size_t count = 0;
  try {
    for (const Json& method : summary.at("methods")) count += method.at("errors").get<std::size_t>();
  } catch (const Json::exception&) {
    throw InputError("{} is damaged; `assay audit` says how", (run / kSummaryFile).string());
  }
  return count;
}

}  // namespace assay
