// `assay run --resume`, after every way in which a run can stop.
#include <csignal>
#include <set>
#include <thread>

#include "harness/base/random.h"
#include "harness/base/strings.h"
#include "harness/record/run.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::SizeIs;

class Resume : public testing::Test {
 protected:
  fs::path stopped_after(std::size_t rows) const {
    fs::path run = here.finished_run();
    unseal(run, rows);
    return run;
  }

  // Kills assay while the request of this number, counted over all sittings, is with the runner.
  void kill_during_request(const Words& arguments, int number) const {
    here.script({{"fault", "hang"}, {"fault_on", {number}}});
    const auto assay = here.start_assay(arguments);
    here.wait_for_requests(static_cast<std::size_t>(number) + 1);
    ::kill(assay->id(), SIGKILL);
    assay->stop(Seconds(30));
    here.script(Json::object());
  }

  void expect_complete(const fs::path& run, std::size_t measured = 12) const {
    std::set<std::string> requests;
    std::size_t count = 0;
    for (const Json& row : read_rows(run)) {
      const Json request = Json::array({row["case"], row["method"], row["repeat"], row["warmup"]});
      EXPECT_TRUE(requests.insert(request.dump()).second) << request << " is there twice";
      if (row["warmup"] == false) ++count;
    }
    EXPECT_EQ(count, measured);
    EXPECT_TRUE(is_sealed(run));
    EXPECT_THAT(here.assay({"audit", run}), exits(0));
  }

  void expect_refused(const fs::path& run, const char* cause) const {
    const std::string before = read_file(run / "run.json") + read_file(run / "rows.jsonl");
    const std::size_t requests = here.request_log().size();
    EXPECT_THAT(here.resume(run), exits(2, cause));
    EXPECT_EQ(read_file(run / "run.json") + read_file(run / "rows.jsonl"), before);
    EXPECT_THAT(here.request_log(), SizeIs(requests));
  }

  static void edit(const fs::path& file, std::string_view from, std::string_view to) {
    write_file_atomically(file, replace_all(read_file(file), from, to));
  }

  Workspace here;
};

TEST_F(Resume, WarmsUpAgainAndRecordsTheNewSitting) {
  const fs::path run = stopped_after(9);
  const std::string kept = read_file(run / "rows.jsonl");
  EXPECT_THAT(here.resume(run), exits(0, "speed-up"));
  expect_complete(run);
  EXPECT_TRUE(read_file(run / "rows.jsonl").starts_with(kept));
  EXPECT_EQ(read_rows(run)[9]["warmup"], true);
  EXPECT_THAT(read_json_file(run / "run.json")["sittings"], SizeIs(2));
}

TEST_F(Resume, OneWeightByteChangedIsRefused) {
  const fs::path unfinished = stopped_after(9);
  const fs::path unsealed = stopped_after(18);
  const auto weights = std::ranges::find(fs::directory_iterator(here / "model"), ".safetensors",
                                         [](const auto& entry) { return entry.path().extension(); });
  std::string bytes = read_file(weights->path());
  ++bytes.back();
  write_file_atomically(weights->path(), bytes);
  expect_refused(unfinished, ".safetensors");
  expect_refused(unsealed, ".safetensors");
}

TEST_F(Resume, AChangedSuiteIsRefused) {
  const fs::path run = stopped_after(9);
  edit(run / "suite.json", "No rush", "Hurry");
  expect_refused(run, "suite.json changed");
}

TEST_F(Resume, OtherSourceHardwareOrDependenciesAreRefused) {
  const fs::path run = stopped_after(9);
  here.script({{"source", "1"}});
  expect_refused(run, "runners/fake.cc");
  here.script({{"cpu", "Another CPU"}});
  expect_refused(run, "hardware");
  here.script(Json::object());

  const Json record = read_json_file(run / "run.json");
  Json other = record;
  other["harness"]["source"]["files"]["harness/cli/main.cc"] = "0";
  write_file_atomically(run / "run.json", dump_indented(other));
  expect_refused(run, "harness/cli/main.cc");
  other = record;
  other["harness"]["software"]["packages"][0]["version"] = "0";
  write_file_atomically(run / "run.json", dump_indented(other));
  expect_refused(run, "dependencies");
}

TEST_F(Resume, KilledAfterTheLastRowCompletesWithoutARequest) {
  const fs::path run = here.finished_run();
  const std::string sealed = read_file(run / "SHA256SUMS");
  unseal(run, 18);
  EXPECT_THAT(here.assay({"run", "--resume", "latest"}), exits(0));
  EXPECT_THAT(here.request_log(), SizeIs(18));
  EXPECT_EQ(read_file(run / "SHA256SUMS"), sealed);
}

TEST_F(Resume, KilledResumedKilledAtOnceResumedHasEveryRowOnce) {
  kill_during_request(Workspace::fake_run(), 10);
  const fs::path run = here.only_run();
  kill_during_request(Workspace::fake_resume(run), 11);
  EXPECT_THAT(here.resume(run), exits(0));
  expect_complete(run);
}

TEST_F(Resume, KilledAtAnyMomentEndsCompleteAndAuditable) {
  here.script({{"sleep_ms", 1}});
  Random random(7);
  for (int trial = 0; trial < 12; ++trial) {
    fs::remove_all(here / "exploratory");
    // Each attempt gets longer to live, until one finishes.
    for (std::uint64_t most_us = 20'000; here.runs().empty() || !is_sealed(here.only_run());
         most_us += most_us / 2) {
      const bool resumes = !here.runs().empty();
      const auto assay =
          here.start_assay(resumes ? Workspace::fake_resume(here.only_run()) : Workspace::fake_run());
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(most_us)));
      ::kill(assay->id(), SIGKILL);
      ASSERT_THAT(assay->stop(Seconds(30)), testing::AnyOf(0, 128 + SIGKILL)) << assay->error_output();
    }
    expect_complete(here.only_run());
  }
}

TEST_F(Resume, ALastRowCutAtEveryByteIsMeasuredAgain) {
  const fs::path run = stopped_after(18);
  const std::string rows = read_file(run / "rows.jsonl");
  const std::size_t last = rows.rfind('\n', rows.size() - 2) + 1;
  for (std::size_t size = rows.size() - 1; size >= last; --size) {
    fs::resize_file(run / "rows.jsonl", size);
    const assay::Run cut = read_run(run);
    ASSERT_THAT(cut.rows, SizeIs(17)) << size;
    ASSERT_EQ(cut.whole_row_bytes, last);
  }
  for (const std::size_t size : {last + 1, (last + rows.size()) / 2, rows.size() - 1}) {
    unseal(run, 0);
    write_file_atomically(run / "rows.jsonl", rows.substr(0, size));
    EXPECT_THAT(here.resume(run), exits(0));
    expect_complete(run);
  }
}

TEST_F(Resume, DamageEarlierInTheFileIsAnError) {
  const fs::path run = stopped_after(9);
  const std::string rows = read_file(run / "rows.jsonl");
  const std::size_t second = rows.find('\n') + 1;
  write_file_atomically(run / "rows.jsonl", std::string(rows).erase(second + 3, 9));
  expect_refused(run, "rows.jsonl: line 2");
  write_file_atomically(run / "rows.jsonl", rows.substr(second));
  expect_refused(run, "where the schedule has");
}

TEST_F(Resume, ARequestThatKillsTheRunnerTwiceBecomesAFailedRow) {
  Json suite = small_suite();
  suite["cases"][1]["context"] = replace_all(std::string(400, 'x'), "x", "q7 ");
  here.write_json("suite.json", suite);
  here.script({{"fault", "die"}, {"fault_from_prompt_length", 1000}});
  EXPECT_THAT(here.run({"--methods", "baseline"}), exits(3, "--resume"));
  EXPECT_THAT(read_rows(here.only_run()), SizeIs(1));

  EXPECT_THAT(here.resume(here.only_run()), exits(3, "2 of 6 requests failed"));
  expect_complete(here.only_run(), 6);
  for (const Json& row : read_rows(here.only_run()))
    EXPECT_EQ(row.contains("error"), row["case"] == "invoice");
}

TEST_F(Resume, AFullDiskIsExitCodeThreeWithTheFinishedRowsIntact) {
  // A limit on a file's size fails a write part-way, as a full disk does. It is in blocks of 512 bytes.
  const Words limited = {"sh", "-c", "ulimit -f 400 && exec \"$@\"", "sh", program("assay")};
  const CommandResult result =
      run_command({limited + Workspace::fake_run({"--repeats", "200"}), {}, here.path()}, Seconds(300));
  EXPECT_THAT(result, exits(3, "cannot write", "rows.jsonl", "--resume"));
  const fs::path run = here.only_run();
  EXPECT_TRUE(read_file(run / "rows.jsonl").ends_with("}\n"));
  EXPECT_THAT(read_rows(run), SizeIs(here.request_log().size() - 1));
  EXPECT_THAT(here.resume(run), exits(0));
  expect_complete(run, 1200);
}

TEST_F(Resume, TwoProcessesCannotWriteOneRun) {
  here.script({{"fault", "hang"}, {"fault_on", {7}}});
  const auto first = here.start_assay(Workspace::fake_run());
  here.wait_for_requests(8);
  expect_refused(here.only_run(), "another process");
}

TEST_F(Resume, AsksForWhatTheRecordHoldsOnlyAsPlaceholders) {
  const fs::path run = stopped_after(9);
  EXPECT_THAT(here.assay({"run", "--resume", run}), exits(2, "--model"));
  EXPECT_THAT(here.assay({"run", "--resume", run, "--model", "model"}), exits(2, "--route"));
}

TEST_F(Resume, TakesNoNewSettingsAndNoCompleteRun) {
  const fs::path run = here.finished_run();
  expect_refused(run, "complete");
  unseal(run, 9);
  EXPECT_THAT(here.assay(Workspace::fake_resume(run) + Words{"--repeats", "1"}), exits(2, "recorded"));
}

}  // namespace
}  // namespace assay
