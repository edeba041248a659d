// The executor against make-believe Slurm programs, for what a real cluster cannot be made to do at will.
// tests/slurm_test.cc uses the real ones.
#include <gmock/gmock.h>

#include <cstdlib>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/campaign/executor.h"
#include "tests/support/folders.h"

namespace assay {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::ThrowsMessage;

// Ids count from 1. The file `refuse-ID` holds what to refuse that submission with, once.
constexpr std::string_view kSbatch = R"(
echo "$*" >>sbatch.calls
id=$(($(wc -l <jobs) + 1))
if [ -e refuse-$id ]; then cat refuse-$id >&2; rm refuse-$id; exit 1; fi
for word; do case $word in --job-name=*) echo "$id ${word#*=}" >>jobs;; esac; done
echo "$id;cluster")";

// The file `states` holds all the jobs' state at each query; its last line lasts.
constexpr std::string_view kSqueue = R"sh(
echo >>squeue.calls
state=$(head -n $(($(wc -l <squeue.calls))) states | tail -n 1)
[ -e scancel.calls ] && [ "$state" = RUNNING ] && state=CANCELLED
case $state in
  down) echo "squeue: error: Socket timed out" >&2; exit 1;;
  forgotten) ;;
  reused) while read -r id _; do echo "$id|RUNNING|0|0|None|a stranger's|"; done <jobs;;
  *) while read -r id name; do echo "$id|$state|768|0|NonZeroExitCode|$name|"; done <jobs;;
esac)sh";

class SlurmExecutor : public testing::Test, public JobListener {
 public:
  void submitted(const CellJob& job, const std::string& job_id) override {
    events.push_back(fmt::format("{} is job {}", job.cell->id, job_id));
  }
  void noted(const CellJob& /*job*/, std::string_view /*news*/) override {}
  void ended(const CellJob& job, const std::optional<std::string>& failure) override {
    events.push_back(fmt::format("{}: {}", job.cell->id, failure.value_or("done")));
  }

 protected:
  SlurmExecutor() {
    add_program("sbatch", kSbatch);
    add_program("squeue", kSqueue);
    add_program("scancel", R"(echo "$*" >>scancel.calls)");
    folder.write("jobs", "");
    ::setenv("PATH", (folder.path().string() + ":" + path_before).c_str(), 1);  // NOLINT(*-mt-unsafe)
    add_cells(1);
  }
  ~SlurmExecutor() override { ::setenv("PATH", path_before.c_str(), 1); }  // NOLINT(*-mt-unsafe)

  void add_program(std::string_view name, std::string_view script) const {
    const std::string text = fmt::format("#!/bin/sh\ncd \"${{0%/*}}\"\n{}\n", script);
    fs::permissions(folder.write(name, text), fs::perms::owner_all);
  }

  void add_cells(std::size_t count, const RouteSpec& route = {}) {
    for (std::size_t i = 0; i < count; ++i) {
      cells.push_back(
          {.id = fmt::format("c{}", cells.size()), .route_spec = std::make_shared<RouteSpec>(route)});
    }
  }

  // The first state answers the query that comes before any submission.
  void run(std::string_view states) {
    folder.write("states", replace_all(states, " ", "\n") + "\n");
    fs::remove(folder / "squeue.calls");
    jobs.clear();
    for (const Cell& cell : cells) {
      jobs.push_back(
          {.cell = &cell, .command = {{"true"}}, .log = folder / cell.id, .unfinished_rows = [this] {
             return rows_per_job == 0 ? 0 : rows_per_job * calls("sbatch").size();
           }});
    }
    executor = make_slurm_executor(spec, folder.path(), {});
    executor->run(jobs, *this);
  }

  std::vector<std::string> calls(std::string_view program) const {
    const fs::path file = folder / fmt::format("{}.calls", program);
    const std::string text = fs::exists(file) ? read_file(file) : "";
    const std::vector<std::string_view> lines = split(text, '\n');
    return {lines.begin(), lines.end() - 1};
  }

  // Leaves job 1 in the queue, as a campaign does that is killed.
  void run_until_slurm_is_gone() {
    EXPECT_THAT(
        [&] { run("forgotten RUNNING down"); },
        ThrowsMessage<EnvironmentError>(HasSubstr("60 polls in a row: squeue failed: Socket timed out")));
    events.clear();
  }

  TempFolder folder;
  std::string path_before = environment_variable("PATH").value_or("");
  SlurmSpec spec{.poll_interval_s = 0.001};
  std::size_t rows_per_job = 0;
  std::vector<Cell> cells;
  std::vector<CellJob> jobs;
  std::unique_ptr<Executor> executor;
  std::vector<std::string> events;
};

TEST_F(SlurmExecutor, FollowingAThousandJobsCostsOneQueryAPoll) {
  add_cells(999);
  run("forgotten PENDING RUNNING RUNNING COMPLETED");
  EXPECT_THAT(calls("sbatch"), SizeIs(1000));
  EXPECT_THAT(calls("squeue"), SizeIs(5));
  EXPECT_THAT(events, SizeIs(2000));
  EXPECT_EQ(events.back(), "c999: done");
}

TEST_F(SlurmExecutor, AQueryThatFailsIsNotTheEndOfTheJobs) {
  run("forgotten down down RUNNING down COMPLETED");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", "c0: done"));
  EXPECT_THAT(calls("squeue"), SizeIs(6));
}

TEST_F(SlurmExecutor, NothingIsSubmittedBeforeTheQueueIsKnown) {
  EXPECT_THROW(run("down"), EnvironmentError);
  EXPECT_THAT(calls("sbatch"), IsEmpty());
}

TEST_F(SlurmExecutor, AJobThatIsCutShortAfterProgressIsContinued) {
  rows_per_job = 5;
  run("forgotten TIMEOUT PREEMPTED NODE_FAIL forgotten COMPLETED");
  EXPECT_THAT(calls("sbatch"), SizeIs(5));
  EXPECT_EQ(events.back(), "c0: done");
}

TEST_F(SlurmExecutor, AJobThatTimesOutWithoutProgressIsNotContinued) {
  run("forgotten TIMEOUT");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", HasSubstr("job 1 reached its time limit")));
}

TEST_F(SlurmExecutor, ACellIsNotContinuedForEver) {
  rows_per_job = 1;
  run("forgotten TIMEOUT");
  EXPECT_THAT(calls("sbatch"), SizeIs(21));
  EXPECT_THAT(events.back(), HasSubstr("continued 20 times"));
}

TEST_F(SlurmExecutor, AJobThatFailedOrWasCancelledIsNotContinued) {
  rows_per_job = 5;
  run("forgotten FAILED");
  run("forgotten CANCELLED");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", "c0: job 1 ended with exit code 3", "c0 is job 2",
                                  "c0: job 2 ended as CANCELLED"));
}

TEST_F(SlurmExecutor, ARejectedSubmissionStopsNoOtherCell) {
  add_cells(1);
  folder.write("refuse-1", "sbatch: error: Invalid account\n");
  run("forgotten COMPLETED");
  EXPECT_THAT(events, ElementsAre("c0: sbatch failed: Invalid account", "c1 is job 1", "c1: done"));
}

TEST_F(SlurmExecutor, ALimitOnQueuedJobsIsWaitedOut) {
  add_cells(1);
  folder.write("refuse-2", "sbatch: error: QOSMaxSubmitJobPerUserLimit\n");
  run("forgotten RUNNING RUNNING COMPLETED");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", "c0: done", "c1 is job 2", "c1: done"));
}

TEST_F(SlurmExecutor, AJobWhoseIdWasNeverRecordedIsAdopted) {
  run_until_slurm_is_gone();
  run("RUNNING COMPLETED");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", "c0: done"));
  EXPECT_THAT(calls("sbatch"), SizeIs(1));
}

TEST_F(SlurmExecutor, AJobThatAnEarlierStartCancelledDoesNotFailItsCell) {
  run_until_slurm_is_gone();
  run("COMPLETING CANCELLED COMPLETED");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", "c0 is job 2", "c0: done"));
}

TEST_F(SlurmExecutor, AReusedIdIsNeitherFollowedNorCancelled) {
  run("forgotten RUNNING reused");
  EXPECT_THAT(events.back(), HasSubstr("job 1 left the queue"));
  const CleanUp result = executor->clean_up();
  EXPECT_THAT(result.stopped, IsEmpty());
  EXPECT_THAT(result.left, IsEmpty());
  EXPECT_THAT(calls("scancel"), IsEmpty());
}

TEST_F(SlurmExecutor, CleanUpCancelsItsJobAndSeesItGone) {
  run_until_slurm_is_gone();
  folder.write("states", "RUNNING\n");
  const CleanUp result = executor->clean_up();
  EXPECT_THAT(calls("scancel"), ElementsAre("1"));
  EXPECT_THAT(result.stopped, ElementsAre("job 1"));
  EXPECT_THAT(result.left, IsEmpty());
}

TEST_F(SlurmExecutor, AJobThatCannotBeSeenIsNotCalledGone) {
  run_until_slurm_is_gone();
  const CleanUp result = executor->clean_up();
  EXPECT_THAT(result.stopped, IsEmpty());
  EXPECT_THAT(result.left, ElementsAre("job 1: squeue failed: Socket timed out"));
}

TEST_F(SlurmExecutor, ACellOnTheProcessorGetsItsNodeToItself) {
  add_cells(1);
  cells[1].settings.device = "cpu";
  spec.request.gpus = "h100:1";
  run("forgotten COMPLETED");
  EXPECT_THAT(calls("sbatch"), ElementsAre(Not(HasSubstr("--exclusive")), HasSubstr("--exclusive")));
  EXPECT_THAT(calls("sbatch"), Each(HasSubstr("--gpus=h100:1")));
}

TEST_F(SlurmExecutor, CellsThatMeetAtAServerTakeTurns) {
  add_cells(2, {.kind = "chat", .server = ServerSpec{.url = "http://127.0.0.1:8080"}});
  run("forgotten RUNNING COMPLETED");
  EXPECT_THAT(events,
              ElementsAre("c0 is job 1", "c1 is job 2", "c0: done", "c1: done", "c2 is job 3", "c2: done"));
}

TEST_F(SlurmExecutor, AJobThatIsPreemptedBeforeItsFirstRowIsSubmittedAgain) {
  run("forgotten PREEMPTED COMPLETED");
  EXPECT_THAT(events, ElementsAre("c0 is job 1", "c0 is job 2", "c0: done"));
}

TEST_F(SlurmExecutor, AStartThatSubmitsNothingStillCancelsAnEarlierStartsJobButNoOtherCampaigns) {
  run_until_slurm_is_gone();
  EXPECT_THAT(make_slurm_executor(spec, folder.path(), {"1"})->clean_up().left, SizeIs(1));
  folder.write("states", "RUNNING\n");
  EXPECT_THAT(make_slurm_executor(spec, folder / "other", {})->clean_up().stopped, IsEmpty());
  EXPECT_THAT(make_slurm_executor(spec, folder.path(), {})->clean_up().stopped, ElementsAre("job 1"));
}

}  // namespace
}  // namespace assay
