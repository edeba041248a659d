// campaign.json: what became of each cell, and of each start. Only the process that holds the campaign's lock
// writes it, and it names no host, user or absolute path.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.h"

namespace assay {

enum class CellState : char { kPending, kRunning, kInterrupted, kFailed, kComplete };

std::string_view name_of(CellState state);
void to_json(Json& json, CellState state);
void from_json(const Json& json, CellState& state);

struct CellRecord {
  std::string id;
  std::string suite;
  std::string model;
  std::string route;
  CellState state = CellState::kPending;
  std::optional<std::string> run;
  std::vector<std::string> abandoned_runs;
  std::size_t failed_requests = 0;
  std::optional<std::string> cause;
  std::vector<std::string> job_ids;
  std::optional<std::string> open_job_id;  // of a job that was not seen to end
  std::string group;                       // as in Cell; not stored
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(CellRecord, id, suite, model, route, state, run, abandoned_runs,
                                failed_requests, cause, job_ids, open_job_id)

struct CleanUp {
  bool verified = false;             // nothing is left
  std::vector<std::string> stopped;  // jobs and processes that were still running
  std::vector<std::string> runners;  // what was found on each far host
  std::vector<std::string> left;     // what is not known to be gone, each with the reason
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(CleanUp, verified, stopped, runners, left)

struct CampaignStart {
  std::string started_at;  // UTC, ISO 8601
  std::vector<std::string> arguments;
  std::string executor;
  std::string runner_mark;  // what its far runners carry
  std::optional<std::string> stopped_by;
  std::optional<CleanUp> clean_up;  // absent while it runs, or if it was killed
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(CampaignStart, started_at, arguments, executor, runner_mark, stopped_by,
                                clean_up)

struct CampaignRecord {
  int format_version = 1;
  std::string name;
  std::vector<CellRecord> cells;
  std::vector<CellRecord> earlier_cells;  // those that the last start did not plan
  std::vector<CampaignStart> starts;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(CampaignRecord, format_version, name, cells, earlier_cells, starts)

// Empty if there is no file. Throws InputError if it is damaged or of a newer format.
CampaignRecord read_campaign_record(const std::filesystem::path& file);

}  // namespace assay
