// Gets the cells' command lines run, here or by a scheduler.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/child_process.h"
#include "harness/campaign/campaign_file.h"
#include "harness/campaign/campaign_record.h"
#include "harness/campaign/cell.h"

namespace assay {

struct CellJob {
  const Cell* cell = nullptr;
  Command command;            // is safe to run again, and stops on SIGTERM
  std::filesystem::path log;  // where the command's output is to be appended; its folder exists
  // How many rows the cell's run holds now, warm-ups aside. Absent once the cell is complete.
  std::function<std::optional<std::size_t>()> unfinished_rows;
};

// Records and prints what becomes of the jobs, with the cell's name. Called from one thread.
class JobListener {
 public:
  JobListener() = default;
  JobListener(const JobListener&) = delete;
  JobListener& operator=(const JobListener&) = delete;
  virtual ~JobListener() = default;

  // `job_id` is the scheduler's, and is on disk when this returns.
  virtual void submitted(const CellJob& job, const std::string& job_id) = 0;
  // As in "started" or "requeued".
  virtual void noted(const CellJob& job, std::string_view news) = 0;
  // The job is over, or could not be submitted. The run folder says whether the cell is complete; if it is
  // not, the cause is the cell's own account, or else `failure`, as in "sbatch refused it: ...".
  virtual void ended(const CellJob& job, const std::optional<std::string>& failure) = 0;
};

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // Returns when every job has ended; one's failure stops no other. Throws EnvironmentError when the user
  // interrupts or the scheduler is gone. `jobs` must outlive the executor.
  virtual void run(std::span<const CellJob> jobs, JobListener& listener) = 0;

  // Called once at the end, even if run() was not or interrupted() is true. Stops the campaign's own jobs and
  // no others, checks that they are gone, and fills in `stopped` and `left`. Does not throw.
  virtual CleanUp clean_up() = 0;
};

// Runs cells as children of this process, side by side where they cannot disturb each other's timings.
std::unique_ptr<Executor> make_local_executor();

// Runs each cell as a Slurm batch job. docs/campaigns.md describes what it does when.
// `folder` is the campaign's, and tells its jobs from all others. `open_job_ids` are of those that earlier
// starts did not see end.
std::unique_ptr<Executor> make_slurm_executor(const SlurmSpec& spec, const std::filesystem::path& folder,
                                              const std::vector<std::string>& open_job_ids);

}  // namespace assay
