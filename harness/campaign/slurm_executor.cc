#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/campaign/executor.h"
#include "harness/campaign/shared_device.h"
#include "harness/campaign/slurm_commands.h"
#include "harness/provenance/sha256.h"

namespace assay {
namespace {

constexpr std::string_view kNameStart = "assay-";
constexpr int kMaxContinuations = 20;
constexpr int kMaxFailedPolls = 60;
constexpr int kMaxFailedCleanUpPolls = 5;
constexpr double kCleanUpPatienceMs = 120'000;  // by default Slurm gives a job 30 s between TERM and KILL

// One cell on its way through the queue.
struct Task {
  enum class Stage : char { kWaiting, kQueued, kEnded };

  const CellJob* job = nullptr;
  std::string name;           // the job's
  std::string shared_device;  // empty if the job uses only what Slurm gives it
  Stage stage = Stage::kWaiting;
  QueuedJob seen;  // at the last poll
  std::size_t rows_at_start = 0;
  int continuations = 0;
  bool adopted_while_ending = false;  // so its end is an earlier start's doing
};

std::vector<std::string> sbatch_options(const SlurmSpec& spec, const Cell& cell) {
  const auto own = spec.by_route.find(cell.route);
  const SlurmRequest& request = own == spec.by_route.end() ? spec.request : own->second;
  std::vector<std::string> options = {"--nodes=1", "--ntasks=1"};
  if (request.partition) options.push_back("--partition=" + *request.partition);
  if (request.gpus) options.push_back("--gpus=" + *request.gpus);
  if (request.time_limit) options.push_back("--time=" + *request.time_limit);
  if (cell.settings.threads) options.push_back(fmt::format("--cpus-per-task={}", *cell.settings.threads));
  // Slurm gives a GPU to one job at a time. A processor's caches and memory bus it does not.
  if (!request.gpus || cell.settings.device == "cpu") options.emplace_back("--exclusive");
  options.insert(options.end(), request.sbatch_arguments.begin(), request.sbatch_arguments.end());
  return options;
}

// No fault of the cell's, so another job may do better.
bool was_taken_away(const QueuedJob& job) { return job.state == "PREEMPTED" || job.state == "NODE_FAIL"; }

// Another job helps only if this one made progress. A job that Slurm forgot has no state.
bool may_have_lacked_time(const QueuedJob& job) { return job.state.empty() || job.state == "TIMEOUT"; }

std::string describe_end(const QueuedJob& job) {
  if (job.state.empty()) return fmt::format("job {} left the queue", job.id);
  if (job.state == "TIMEOUT") return fmt::format("job {} reached its time limit", job.id);
  if (job.state != "FAILED") return fmt::format("job {} ended as {}", job.id, job.state);
  if (job.reason == "NonZeroExitCode") {
    return fmt::format("job {} ended with {}", job.id, describe_exit(job.status));
  }
  return fmt::format("job {} failed ({})", job.id, job.reason);
}

bool is_ordinary_wait(std::string_view reason) {
  return reason == "None" || reason == "Priority" || reason == "Resources" || reason == "BeginTime";
}

class SlurmExecutor final : public Executor {
 public:
  SlurmExecutor(SlurmSpec spec, const fs::path& folder, std::vector<std::string> open_job_ids)
      : spec_(std::move(spec)),
        name_end_('-' + sha256(fs::weakly_canonical(folder).string()).substr(0, 12)),
        earlier_ids_(std::move(open_job_ids)) {}

  void run(std::span<const CellJob> jobs, JobListener& listener) override {
    if (jobs.empty()) return;
    listener_ = &listener;
    for (const CellJob& job : jobs) {
      tasks_.push_back({.job = &job,
                        .name = fmt::format("{}{}{}", kNameStart, job.cell->id, name_end_),
                        .shared_device = device_outside_job(*job.cell)});
    }
    adopt(query_jobs());
    for (submit_waiting(); any_queued(); submit_waiting()) follow(next_poll());
  }

  CleanUp clean_up() override {
    CleanUp result;
    std::set<std::string> live = ids_believed_live();
    std::set<std::string> cancelled;
    std::string trouble;
    int failed_polls = 0;
    const Stopwatch waited;
    for (Seconds pause(0.1);; pause = std::min(pause * 2, Seconds(2))) {
      try {
        const std::vector<QueuedJob> queue = query_jobs();
        std::vector<std::string> to_cancel;
        live.clear();
        for (const QueuedJob& job : queue) {
          if (job.is_over() || !is_own(job)) continue;
          live.insert(job.id);
          if (job.state != "COMPLETING") to_cancel.push_back(job.id);
        }
        trouble = "it is still in the queue";
        cancelled.insert(to_cancel.begin(), to_cancel.end());
        cancel_jobs(to_cancel);
      } catch (const std::exception& error) {
        trouble = error.what();
        ++failed_polls;
      }
      if (live.empty() || failed_polls == kMaxFailedCleanUpPolls) break;
      if (waited.elapsed_ms() > kCleanUpPatienceMs) break;
      std::this_thread::sleep_for(pause);
    }
    for (const std::string& id : cancelled) {
      if (!live.contains(id)) result.stopped.push_back("job " + id);
    }
    std::ranges::stable_sort(result.stopped, {}, &std::string::size);  // job 9 before job 10
    for (const std::string& id : live) result.left.push_back(fmt::format("job {}: {}", id, trouble));
    return result;
  }

 private:
  bool any_queued() const {
    return std::ranges::any_of(tasks_, [](const Task& task) { return task.stage == Task::Stage::kQueued; });
  }

  // By name alone, since a campaign can be killed between sbatch and the record of the id.
  void adopt(const std::vector<QueuedJob>& queue) {
    std::map<std::string_view, const QueuedJob*> live;
    for (const QueuedJob& job : queue) {
      if (!job.is_over()) live[job.name] = &job;
    }
    std::erase_if(earlier_ids_, [&](const std::string& id) {
      return std::ranges::none_of(live, [&](const auto& named) { return named.second->id == id; });
    });
    for (Task& task : tasks_) {
      const auto found = live.find(task.name);
      if (found == live.end()) continue;
      const QueuedJob& job = *found->second;
      task.stage = Task::Stage::kQueued;
      task.seen = job;
      task.adopted_while_ending = job.state == "COMPLETING";
      std::erase(earlier_ids_, job.id);
      listener_->submitted(*task.job, job.id);
      listener_->noted(*task.job, fmt::format("adopted job {}, which is still in the queue", job.id));
    }
  }

  void submit_waiting() {
    std::set<std::string_view> busy_devices;
    for (const Task& task : tasks_) {
      if (task.stage == Task::Stage::kQueued) busy_devices.insert(task.shared_device);
    }
    for (Task& task : tasks_) {
      if (queue_is_full_) return;
      if (task.stage != Task::Stage::kWaiting) continue;
      if (!task.shared_device.empty() && busy_devices.contains(task.shared_device)) continue;
      throw_if_interrupted();
      submit(task);
      if (task.stage == Task::Stage::kQueued) busy_devices.insert(task.shared_device);
    }
  }

  void submit(Task& task) {
    const CellJob& job = *task.job;
    task.rows_at_start = job.unfinished_rows().value_or(0);
    try {
      task.seen = {.id = submit_job(task.name, job.command, job.log, sbatch_options(spec_, *job.cell))};
    } catch (const EnvironmentError& error) {
      // A limit on a user's queued jobs lifts when one of them ends.
      queue_is_full_ = std::string_view(error.what()).find("MaxSubmit") != std::string::npos && any_queued();
      if (!queue_is_full_) end(task, error.what());
      return;
    }
    task.stage = Task::Stage::kQueued;
    listener_->submitted(job, task.seen.id);
    listener_->noted(job, "submitted as job " + task.seen.id);
  }

  // A controller that is busy or restarting says nothing about the jobs.
  std::vector<QueuedJob> next_poll() const {
    for (int failures = 1;; ++failures) {
      sleep_unless_interrupted(Seconds(spec_.poll_interval_s));
      try {
        return query_jobs();
      } catch (const EnvironmentError& error) {
        if (failures == kMaxFailedPolls) {
          throw EnvironmentError("Slurm did not answer {} polls in a row: {}", failures, error.what());
        }
      }
    }
  }

  void follow(const std::vector<QueuedJob>& queue) {
    std::map<std::string_view, const QueuedJob*> by_id;
    for (const QueuedJob& job : queue) by_id[job.id] = &job;
    for (Task& task : tasks_) {
      if (task.stage != Task::Stage::kQueued) continue;
      const auto found = by_id.find(task.seen.id);
      if (found == by_id.end() || found->second->name != task.name) {
        settle(task, {.id = task.seen.id});
      } else if (found->second->is_over()) {
        settle(task, *found->second);
      } else {
        note_changes(task, *found->second);
      }
    }
  }

  void note_changes(Task& task, const QueuedJob& now) {
    const QueuedJob before = std::exchange(task.seen, now);
    if (now.state != "COMPLETING") task.adopted_while_ending = false;
    const bool requeued = now.restarts > before.restarts;
    if (requeued) listener_->noted(*task.job, "requeued");
    if (now.state == "RUNNING" && (requeued || before.state != now.state)) {
      listener_->noted(*task.job, "started");
    } else if (now.state == "PENDING" && now.reason != before.reason && !is_ordinary_wait(now.reason)) {
      listener_->noted(*task.job, fmt::format("job {} is waiting ({})", now.id, now.reason));
    }
  }

  void settle(Task& task, const QueuedJob& job) {
    queue_is_full_ = false;
    if (job.state == "COMPLETED") {
      end(task, std::nullopt);
      return;
    }
    if (std::exchange(task.adopted_while_ending, false)) {
      task.stage = Task::Stage::kWaiting;
      return;
    }
    const std::string how = describe_end(job);
    const std::optional<std::size_t> rows = task.job->unfinished_rows();
    // On other hardware a run starts afresh, so fewer rows are progress too.
    const bool has_progressed = rows != 0U && rows != task.rows_at_start;
    if (!rows || !(was_taken_away(job) || may_have_lacked_time(job))) {
      end(task, how);
    } else if (may_have_lacked_time(job) && !has_progressed) {
      end(task, how + " without measuring a row");
    } else if (task.continuations == kMaxContinuations) {
      end(task, fmt::format("{}, and the cell was continued {} times", how, kMaxContinuations));
    } else {
      ++task.continuations;
      task.stage = Task::Stage::kWaiting;
      listener_->noted(*task.job, fmt::format("{} with {}; continuing", how, counted(*rows, "row")));
    }
  }

  void end(Task& task, const std::optional<std::string>& failure) {
    task.stage = Task::Stage::kEnded;
    listener_->ended(*task.job, failure);
  }

  // What to warn of if squeue does not answer.
  std::set<std::string> ids_believed_live() const {
    std::set<std::string> ids(earlier_ids_.begin(), earlier_ids_.end());
    for (const Task& task : tasks_) {
      if (task.stage == Task::Stage::kQueued) ids.insert(task.seen.id);
    }
    return ids;
  }

  // Slurm reuses ids. The name also finds a job whose sbatch timed out after Slurm had taken it, and one of
  // an earlier start.
  bool is_own(const QueuedJob& job) const {
    return job.name.starts_with(kNameStart) && job.name.ends_with(name_end_);
  }

  SlurmSpec spec_;
  std::string name_end_;
  std::vector<std::string> earlier_ids_;  // of jobs that may be live, and that no task follows
  JobListener* listener_ = nullptr;
  std::vector<Task> tasks_;
  bool queue_is_full_ = false;
};

}  // namespace

std::unique_ptr<Executor> make_slurm_executor(const SlurmSpec& spec, const fs::path& folder,
                                              const std::vector<std::string>& open_job_ids) {
  return std::make_unique<SlurmExecutor>(spec, folder, open_job_ids);
}

}  // namespace assay
