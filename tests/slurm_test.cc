// Campaigns and routes through a real Slurm cluster, which each test starts in namespaces of its own.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "harness/record/run.h"
#include "tests/every_row_once.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr Seconds kJobPatience(300);
constexpr int kStuckRequest = 9;  // after six warm-ups and three measured requests

Words in_new_namespaces(const Words& argv) {
  return Words{"unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"} + argv;
}

bool succeeds(const Words& argv) { return run_command({Words{"env"} + argv}, kJobPatience).status == 0; }

class Slurm : public testing::Test {
 protected:
  void SetUp() override {
    if (!succeeds({"sh", "-c",
                   "PATH=$PATH:/usr/sbin:/sbin; for program in slurmctld slurmd sbatch munged ip nsenter; do "
                   "command -v $program || exit 1; done"})) {
      GTEST_SKIP() << "Debian's slurm-wlm, munge and iproute2 are not all installed";
    }
    if (::geteuid() != 0 || !succeeds(in_new_namespaces({"true"}))) {
      GTEST_SKIP() << "the Slurm cluster needs root, and the right to make namespaces";
    }
    cluster = std::make_unique<ChildProcess>(
        Command{in_new_namespaces({"sh", source_path("tests/slurm_cluster.sh"), cluster_files.path()})});
    std::string line;
    cluster->read_line(line, kJobPatience);
    ASSERT_EQ(line, "ready") << cluster->error_output();
  }

  Command on_cluster(const Words& argv) const {
    return {Words{"nsenter", fmt::format("--net=/proc/{}/ns/net", cluster->id())} + argv,
            {{"SLURM_CONF", cluster_files / "slurm.conf"}, {"ASSAY_HOME", source_path("")}},
            here.path()};
  }

  CommandResult run(const Words& argv) const { return run_command(on_cluster(argv), kJobPatience); }

  // The jobs that are pending or running.
  Words queue(const std::string& format = "%i") const {
    const CommandResult result = run({"squeue", "--noheader", "--format=" + format});
    EXPECT_THAT(result, exits(0));
    const std::vector<std::string_view> lines = split(result.output, '\n');
    return {lines.begin(), lines.end() - 1};
  }

  void write_campaign(Json executor = Json::object(), const Json& changes = Json::object()) const {
    executor.update({{"kind", "slurm"}, {"poll_interval_s", 0.2}});
    Json file = {{"format_version", 1},           {"name", "study"},
                 {"suites", Words{"suite.json"}}, {"models", Words{"model"}},
                 {"routes", Words{"route.json"}}, {"executor", executor}};
    file.update(changes);
    here.write_json("campaign.json", file);
  }

  static Words campaign(const Words& more = {}) {
    return Words{program("assay"), "campaign", "campaign.json"} + more;
  }

  // Returns while the fake runner hangs in mid-run. A runner that starts later follows `next_script`.
  std::unique_ptr<ChildProcess> start_stuck_campaign(const Json& next_script = Json::object()) const {
    here.script({{"fault", "hang"}, {"fault_on", {kStuckRequest}}});
    auto process = std::make_unique<ChildProcess>(on_cluster(campaign()));
    here.wait_for_requests(kStuckRequest + 1);
    here.script(next_script);
    return process;
  }

  static CommandResult finish(ChildProcess& process) {
    CommandResult result;
    for (std::string line; process.read_line(line, kJobPatience) == ChildProcess::Wait::kReady;) {
      result.output += line + '\n';
    }
    result.status = process.stop(kJobPatience);
    result.error_output = process.error_output();
    return result;
  }

  Json record() const { return read_json_file(here / "campaigns/study/campaign.json"); }

  Workspace here;
  TempFolder cluster_files;
  std::unique_ptr<ChildProcess> cluster;
};

TEST_F(Slurm, TwoSuitesOnTwoRoutesGiveTheAnswersOfLocalRuns) {
  if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
  Json suite = small_suite();
  suite.update({{"warmups", 0}, {"repeats", 1}, {"max_new_tokens", 8}});
  here.write_json("small.json", suite);
  suite.update({{"name", "other"}, {"instruction", "Sort this ticket."}});
  here.write_json("other.json", suite);
  for (const std::string attention : {"eager", "sdpa"}) {
    here.write_json(attention + ".json",
                    {{"name", attention},
                     {"kind", "libtorch"},
                     {"settings", {{"attention", attention}, {"device", "cpu"}, {"threads", 1}}}});
  }
  write_campaign(Json::object(), {{"suites", Words{"small.json", "other.json"}},
                                  {"routes", Words{"eager.json", "sdpa.json"}}});
  ASSERT_THAT(run(campaign()), exits(0));
  EXPECT_THAT(queue(), IsEmpty());
  EXPECT_THAT(here.assay({"audit"}), exits(0));
  EXPECT_EQ(record()["cells"][3]["job_ids"].get<Words>(), Words{"4"});

  const std::vector<fs::path> runs = here.runs();
  ASSERT_THAT(runs, SizeIs(4));
  for (const fs::path& folder : runs) {
    const CommandResult local =
        here.assay({"run", folder.parent_path().filename().string() + ".json", "--model", "model", "--route",
                    read_run_record(folder).label + ".json", "--json"});
    ASSERT_THAT(local, exits(0));
    const std::string local_run = Json::parse(local.output).at("run");
    EXPECT_THAT(here.assay({"diff", folder, local_run, "--require", "tokens"}), exits(0));
    EXPECT_THAT(here.assay({"diff", folder, local_run, "--require", "answers"}), exits(0));
  }
}

TEST_F(Slurm, ARequeuedJobLosesNoRowAndRepeatsNone) {
  write_campaign(Json::parse(R"({"partition": "all", "time_limit": "1:30:00",
                                 "routes": {"fake": {"partition": "one", "gpus": 1.0}}})"));
  const auto process = start_stuck_campaign();
  EXPECT_THAT(queue("%P %l"), ElementsAre("one 1:30:00"));
  EXPECT_THAT(run({"scontrol", "show", "job", "1"}), exits(0, "gpu:1"));
  const std::string rows_before = read_file(here.only_run() / kRowsFile);
  ASSERT_THAT(run({"scontrol", "requeue", "1"}), exits(0));

  EXPECT_THAT(finish(*process), exits(0, "requeued"));
  expect_every_row_once(here, here.only_run());
  EXPECT_TRUE(read_file(here.only_run() / kRowsFile).starts_with(rows_before));
  EXPECT_THAT(read_json_file(here.only_run() / kRecordFile)["sittings"], SizeIs(2));
  EXPECT_THAT(queue(), IsEmpty());
}

TEST_F(Slurm, ACellThatComesBackOnOtherHardwareStartsAfresh) {
  write_campaign();
  const auto process = start_stuck_campaign({{"cpu", "Another CPU"}});
  const fs::path partial = here.only_run();
  const std::string rows_before = read_file(partial / kRowsFile);
  ASSERT_THAT(run({"scontrol", "requeue", "1"}), exits(0));

  EXPECT_THAT(finish(*process), exits(0));
  std::vector<fs::path> fresh = here.runs();
  ASSERT_EQ(std::erase(fresh, partial), 1);
  ASSERT_THAT(fresh, SizeIs(1));
  expect_every_row_once(here, fresh[0]);
  EXPECT_THAT(read_file(fresh[0] / kRecordFile), HasSubstr("Another CPU"));
  EXPECT_EQ(read_file(partial / kRowsFile), rows_before);
  EXPECT_FALSE(is_sealed(partial));
  EXPECT_THAT(read_file(partial / kRecordFile), HasSubstr("abandoned:"));
}

TEST_F(Slurm, CtrlCCancelsItsOwnJobsAndLeavesAStrangers) {
  ASSERT_THAT(run({"sbatch", "--job-name=assay-stranger", "--nodelist=n2", "--wrap=sleep 600"}), exits(0));
  Json other = small_suite();
  other["name"] = "other";
  here.write_json("other.json", other);
  write_campaign({{"partition", "one"}}, {{"suites", Words{"suite.json", "other.json"}}});
  const auto process = start_stuck_campaign();
  for (const Stopwatch waited; queue().size() < 3;) ASSERT_LT(waited.elapsed_ms(), 60'000);
  // The node has room for both cells, but they would share its processor.
  EXPECT_THAT(queue("%P %T"), testing::UnorderedElementsAre("all RUNNING", "one RUNNING", "one PENDING"));

  ::kill(process->id(), SIGINT);
  EXPECT_THAT(finish(*process), exits(3, "job 2", "job 3"));
  EXPECT_THAT(queue("%j %T"), ElementsAre("assay-stranger RUNNING"));
  const Json clean_up = record()["starts"][0]["clean_up"];
  EXPECT_EQ(clean_up["verified"], true);
  EXPECT_EQ(clean_up["stopped"].get<Words>(), (Words{"job 2", "job 3"}));
}

TEST_F(Slurm, ACampaignThatWasKilledAdoptsItsJob) {
  write_campaign();
  const auto killed = start_stuck_campaign();
  ::kill(killed->id(), SIGKILL);
  killed->stop(kJobPatience);

  ChildProcess again(on_cluster(campaign()));
  for (const Stopwatch waited; again.error_output().find("adopted job 1") == std::string::npos;) {
    ASSERT_LT(waited.elapsed_ms(), 60'000) << again.error_output();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_THAT(queue(), ElementsAre("1"));
  ::kill(again.id(), SIGINT);
  EXPECT_THAT(finish(again), exits(3));
  EXPECT_THAT(queue(), IsEmpty());

  EXPECT_THAT(run(campaign()), exits(0));
  expect_every_row_once(here, here.only_run());
}

TEST_F(Slurm, APreemptedJobIsContinued) {
  write_campaign();
  const auto process = start_stuck_campaign();
  ASSERT_THAT(run({"sbatch", "--partition=urgent", "--nodes=2", "--exclusive", "--wrap=true"}), exits(0));
  EXPECT_THAT(finish(*process), exits(0, "job 1 ended as PREEMPTED with 3 rows; continuing"));
  EXPECT_EQ(record()["cells"][0]["job_ids"].get<Words>(), (Words{"1", "3"}));
  expect_every_row_once(here, here.only_run());
}

// Slurm looks at time limits every 30 s. Run it with --gtest_also_run_disabled_tests.
TEST_F(Slurm, DISABLED_AJobThatReachesItsTimeLimitIsContinued) {
  write_campaign({{"time_limit", "30"}});
  const auto process = start_stuck_campaign();
  ASSERT_THAT(run({"scontrol", "update", "JobId=1", "EndTime=now"}), exits(0));
  EXPECT_THAT(finish(*process), exits(0, "job 1 reached its time limit with 3 rows; continuing"));
  expect_every_row_once(here, here.only_run());
}

TEST_F(Slurm, ARejectedSubmissionNamesTheCellAndTheCause) {
  write_campaign({{"partition", "absent"}});
  EXPECT_THAT(run(campaign()), exits(3, "small / model / fake", "invalid partition specified: absent"));
  EXPECT_THAT(here.runs(), IsEmpty());
  EXPECT_THAT(queue(), IsEmpty());
}

TEST_F(Slurm, PathsWithSpacesAndQuotesArriveIntact) {
  write_campaign();
  for (const std::string root : {R"(it's "50%j" of $HOME)", R"(back\slash %j)"}) {
    EXPECT_THAT(run(campaign({"--root", root})), exits(0));
    EXPECT_THAT(list_runs(here / root, false), SizeIs(1)) << root;
  }
}

TEST_F(Slurm, ARouteBehindSrunIsMeasuredInAJob) {
  Json route = read_json_file(here / "route.json");
  route["prefix"] = Words{"srun", "--gres=gpu:1"};
  here.write_json("route.json", route);
  EXPECT_THAT(run(Words{program("assay")} + Workspace::fake_run()), exits(0));
  expect_every_row_once(here, here.only_run());
  EXPECT_THAT(run({"scontrol", "show", "job", "1"}), exits(0, "gpu:1"));
  EXPECT_THAT(queue(), IsEmpty());
}

TEST_F(Slurm, ALocalCampaignResumesACellWhoseAllocationWasCancelled) {
  Json route = read_json_file(here / "route.json");
  route["prefix"] = Words{"srun", "--job-name=mine"};
  here.write_json("route.json", route);
  write_campaign(Json::object(), {{"executor", {{"kind", "local"}}}});
  const auto process = start_stuck_campaign();
  ASSERT_THAT(run({"scancel", queue().back()}), exits(0));
  EXPECT_THAT(finish(*process),
              exits(3, "small / model / fake: ", "allocation was lost", "clean-up verified"));
  EXPECT_THAT(run(campaign()), exits(0, "job was looked for"));
  expect_every_row_once(here, here.only_run());
  EXPECT_THAT(queue(), IsEmpty());
}

}  // namespace
}  // namespace assay
