#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <list>
#include <optional>
#include <string>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/campaign/executor.h"
#include "harness/campaign/shared_device.h"

namespace assay {
namespace {

// A cell may have a server to stop, or a far host to ask.
constexpr Seconds kTimeToStop(90);

// Straight into the file, so that a cell outlives a campaign that is killed.
Command logged_command(const CellJob& job) {
  Command command = job.command;
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", R"(exec "$@" >>"$0" 2>&1)", job.log.string()});
  return command;
}

struct Running {
  explicit Running(const CellJob& started) : job(&started), process(logged_command(started)) {}

  const CellJob* job;
  ChildProcess process;
};

class LocalExecutor final : public Executor {
 public:
  void run(std::span<const CellJob> jobs, JobListener& listener) override {
    for (const CellJob& job : jobs) waiting_.push_back(&job);
    while (!waiting_.empty() || !running_.empty()) {
      throw_if_interrupted();
      start_all_that_fit(listener);
      if (!running_.empty()) wait_for_one(listener);
    }
  }

  CleanUp clean_up() override {
    CleanUp report;
    for (const Running& child : running_) ::kill(child.process.id(), SIGTERM);
    for (Running& child : running_) {
      const std::string what = fmt::format("the process of {}", child.job->cell->name);
      report.stopped.push_back(what);
      if (child.process.stop(kTimeToStop) == 128 + SIGKILL) {
        report.left.push_back(
            fmt::format("{} had to be killed, and may have left its runner or server", what));
      }
    }
    running_.clear();
    return report;
  }

 private:
  void start_all_that_fit(JobListener& listener) {
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const CellJob& job = **next;
      const auto is_in_the_way = [&](const Running& child) {
        return may_share_device(*child.job->cell, *job.cell);
      };
      if (std::ranges::any_of(running_, is_in_the_way)) {
        ++next;
        continue;
      }
      next = waiting_.erase(next);
      try {
        running_.emplace_back(job);
      } catch (const EnvironmentError& error) {
        listener.ended(job, error.what());
        continue;
      }
      listener.noted(job, "started");
    }
  }

  void wait_for_one(JobListener& listener) {
    auto done = running_.end();
    while (done == running_.end()) {
      sleep_unless_interrupted(std::chrono::milliseconds(20));
      done = std::ranges::find_if(running_, &ChildProcess::has_ended, &Running::process);
    }
    const CellJob& job = *done->job;
    const int status = done->process.stop(Seconds(0));
    running_.erase(done);
    std::optional<std::string> failure;
    if (status != 0) failure = "its process ended with " + describe_exit(status);
    listener.ended(job, failure);
  }

  std::list<const CellJob*> waiting_;
  std::list<Running> running_;
};

}  // namespace

std::unique_ptr<Executor> make_local_executor() { return std::make_unique<LocalExecutor>(); }

}  // namespace assay
