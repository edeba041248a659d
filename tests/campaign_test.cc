// `assay campaign` with the local executor. A host is this machine behind a script named ssh.
#include <algorithm>
#include <csignal>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/record/run.h"
#include "tests/every_row_once.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr std::size_t kRequestsInACell = 18;

constexpr const char* kFakeSsh = R"(#!/bin/sh
if [ "$1" = down ]; then echo "ssh: connect to host down port 22: Connection refused" >&2; exit 255; fi
for line; do :; done
exec sh -c "$line"
)";

class CampaignTest : public testing::Test {
 protected:
  CampaignTest() {
    fs::permissions(here.write("bin/ssh", kFakeSsh), fs::perms::owner_all);
    Json other = small_suite();
    other["name"] = "other";
    here.write_json("other.json", other);
    write_campaign();
  }

  void write_campaign(const Json& changes = Json::object()) const {
    Json file = {{"name", "study"},
                 {"suites", Words{"suite.json"}},
                 {"models", Words{"model"}},
                 {"routes", Words{"route.json"}}};
    file.update(changes);
    here.write_json("study.json", file);
  }

  // Returns the file's name.
  std::string route(const std::string& name, const Json& changes = Json::object()) const {
    Json json = read_json_file(here / "route.json");
    json["name"] = name;
    json.update(changes);
    here.write_json(name + ".json", json);
    return name + ".json";
  }

  // With a script of its own, and the same log.
  std::string scripted_route(const std::string& name, const Json& changes) const {
    Json script = read_json_file(here / "script.json");
    script.update(changes);
    here.write_json(name + "-script.json", script);
    return route(name, {{"command", Words{program("fake-runner"), here / (name + "-script.json")}}});
  }

  Json on(const std::string& host) const { return {{"prefix", Words{here / "bin/ssh", host}}}; }
  static Json on_device(const std::string& device) { return {{"settings", {{"device", device}}}}; }

  CommandResult campaign(const Words& more = {}) const {
    return here.assay(Words{"campaign", "study.json"} + more);
  }

  Words of_each_cell(const char* key, const Words& more = {}) const {
    Words values;
    const Json json = Json::parse(campaign(more + Words{"--dry-run", "--json"}).output);
    for (const Json& cell : json.at("cells")) values.push_back(cell.at(key));
    return values;
  }

  Json record() const { return read_json_file(here / "campaigns/study/campaign.json"); }

  // Its runner hangs in request `number`, counted from 0; later runners follow `next_script`.
  std::unique_ptr<ChildProcess> start_until(int number, const Words& more = {},
                                            const Json& next_script = Json::object()) const {
    here.script({{"fault", "hang"}, {"fault_on", Json::array({number})}});
    auto process = here.start_assay(Words{"campaign", "study.json"} + more);
    here.wait_for_requests(static_cast<std::size_t>(number) + 1);
    here.script(next_script);
    return process;
  }

  static int interrupt(ChildProcess& process) {
    ::kill(process.id(), SIGINT);
    return process.stop(Seconds(120));
  }

  // How often the runner's log passes from one process to another: once, for two cells in turn.
  std::size_t changes_of_runner() const {
    std::vector<int> log = here.request_log();
    return log.size() - std::ranges::unique(log).size() - 1;
  }

  Workspace here;
};

TEST_F(CampaignTest, RunsEveryCellDiffsItsRoutesAndSkipsThemTheNextTime) {
  write_campaign({{"suites", Words{"suite.json", "other.json"}},
                  {"routes", Words{"route.json", scripted_route("contrary", {{"prefer_last", true}})}},
                  {"exclude", Json::array({{{"suite", "other"}, {"route", "contrary"}}})}});
  const CommandResult first = campaign({"--json"});
  ASSERT_THAT(first, exits(0));
  const Json json = Json::parse(first.output);
  EXPECT_THAT(here.runs(), SizeIs(3));
  ASSERT_THAT(json["diffs"], SizeIs(1));
  EXPECT_EQ(json["diffs"][0]["suite"], "small");
  const CommandResult diff = here.assay({"diff", json["cells"][0]["run"], json["cells"][1]["run"], "--json"});
  EXPECT_EQ(json["diffs"][0]["pairs"][1]["answer_changed"], 3);
  EXPECT_EQ(json["diffs"][0]["pairs"][1]["changes"], Json::parse(diff.output)["pairs"][1]["changes"]);
  EXPECT_THAT(here.assay({"audit"}), exits(0, "3 runs"));
  EXPECT_THAT(record().dump(), Not(HasSubstr(here.path().string())));
  EXPECT_TRUE(is_sealed(here / record()["cells"][2]["run"].get<std::string>()));

  fs::remove_all(here / "campaigns");
  EXPECT_THAT(campaign(), exits(0, "3 cells; 3 complete", "clean-up verified"));
  EXPECT_THAT(here.request_log(), SizeIs(3 * kRequestsInACell));
}

TEST_F(CampaignTest, ADryRunWritesNothingAndPathsAreTheFiles) {
  write_campaign({{"suites", Words{"suite.json", "diagnostic"}}});
  EXPECT_THAT(campaign({"--dry-run"}), exits(0, "diagnostic", "2 cells; 2 pending"));
  EXPECT_FALSE(fs::exists(here / "campaigns"));
  EXPECT_THAT(here.runs(), IsEmpty());

  here.write_json("deep/study.json", {{"name", "deep"},
                                      {"suites", Words{"../suite.json"}},
                                      {"models", Words{"../model/"}},
                                      {"routes", Words{"../route.json"}}});
  EXPECT_THAT(here.assay({"campaign", "deep/study.json", "--root", "it's a root"}),
              exits(0, "small / model / fake"));
  EXPECT_THAT(list_runs(here / "it's a root", false), SizeIs(1));
}

TEST_F(CampaignTest, AFlagBeatsARouteWhichBeatsTheCampaignWhichBeatsTheSuite) {
  write_campaign(
      {{"routes", Words{route("own", {{"settings", {{"threads", 3}, {"attention", "eager"}}}})}},
       {"settings", {{"threads", 4}, {"attention", "sdpa"}, {"repeats", 1}, {"prefix_cache", true}}}});
  ASSERT_THAT(campaign({"--threads", "2", "--no-prefix-cache", "--methods", "forked,baseline"}), exits(0));
  const RunSettings settings = read_run_record(here.only_run()).settings;
  EXPECT_EQ(settings.threads, 2);
  EXPECT_FALSE(settings.prefix_cache);
  EXPECT_THAT(settings.methods, ElementsAre("forked", "baseline"));
  EXPECT_EQ(settings.attention, "eager");
  EXPECT_EQ(settings.repeats, 1);
  EXPECT_EQ(settings.warmups, 1);
}

TEST_F(CampaignTest, AChangedSuiteRouteOrSettingNeverReusesAStaleRun) {
  ASSERT_THAT(campaign(), exits(0));
  EXPECT_THAT(of_each_cell("state"), ElementsAre("complete"));
  EXPECT_THAT(of_each_cell("state", {"--repeats", "5"}), ElementsAre("pending"));
  EXPECT_THAT(of_each_cell("state", {"--final"}), ElementsAre("pending"));
  Json suite = small_suite();
  suite["description"] = "Only words.";
  here.write("route.json", nlohmann::json(read_json_file(here / "route.json")).dump());  // sorts its keys
  here.write_json("suite.json", suite);
  EXPECT_THAT(of_each_cell("state"), ElementsAre("complete"));
  suite["cases"][2]["expected"]["urgent"] = true;
  here.write_json("suite.json", suite);
  EXPECT_THAT(of_each_cell("state"), ElementsAre("pending"));
  here.write_json("suite.json", small_suite());
  write_campaign({{"routes", Words{route("fake", on("gpu"))}}});
  EXPECT_THAT(of_each_cell("state"), ElementsAre("pending"));
}

TEST_F(CampaignTest, ABadFileIsRefusedByItsKey) {
  const std::map<std::string, std::string> faults = {
      {R"({"route": ["route.json"]})", R"(did you mean "routes")"},
      {R"({"suites": []})", R"("suites" must be)"},
      {R"({"suites": ["absent.json"]})", "absent.json"},
      {R"({"suites": ["suite.json", "./suite.json"]})", R"(both named "small")"},
      {R"({"models": ["modle"]})", "neither a folder"},
      {R"({"settings": {"repeat": 2}})", R"(did you mean "repeats")"},
      {R"({"settings": {"model": "model"}})", "keep one"},
      {R"({"exclude": [{"route": "faek"}]})", R"(exclude[0] matches no cell: there is no route "faek")"},
      {R"({"exclude": [{"route": "fake"}]})", "leaves no cell"},
      {R"({"exclude": [{}]})", "every cell"},
      {R"({"executor": {"kind": "local", "gpus": 1}})", R"(unknown key "gpus")"},
      {R"({"executor": {"kind": "slurm", "time_limit": "2h"}})", R"("time_limit" must be)"},
      {R"({"executor": {"kind": "slurm", "sbatch_arguments": ["--clusters=b"]}})", "remove --clusters from"},
      {R"({"executor": {"kind": "slurm", "routes": {"faek": {"gpus": 1}}}})", R"(no route is named "faek")"},
      {R"({"suites": ["diagnostik"]})", R"(did you mean "diagnostic")"},
      {R"({"name": "../up"})", "name"},
      {R"({"format_version": 2})", "format_version"}};
  for (const auto& [changes, message] : faults) {
    write_campaign(Json::parse(changes));
    EXPECT_THAT(campaign(), exits(2, message)) << changes;
  }
  write_campaign({{"settings", {{"repeats", 1}}}});
  EXPECT_THAT(campaign({"--final"}), exits(2, "small / model / fake", "fewer repeats"));
  EXPECT_FALSE(fs::exists(here / "campaigns"));
}

TEST_F(CampaignTest, CellsThatMayShareADeviceTakeTurns) {
  here.script({{"sleep_ms", 20}});
  write_campaign(
      {{"routes", Words{"route.json", route("first-gpu", on_device("cuda:0")),
                        route("same-gpu", on_device("cuda")), route("loopback", on("localhost"))}}});
  ASSERT_THAT(campaign(), exits(0));
  EXPECT_THAT(here.request_log(), SizeIs(4 * kRequestsInACell));
  EXPECT_EQ(changes_of_runner(), 3);
}

// Every request hangs, so those in the log overlap.
TEST_F(CampaignTest, OtherHostsAndOtherGpusDoNotWaitAndAnInterruptStopsThemAll) {
  here.script({{"fault", "hang"}, {"fault_from_prompt_length", 1}});
  write_campaign({{"routes", Words{route("zero", on_device("cuda:0")), route("one", on_device("cuda:1")),
                                   route("near", on("near")), route("far", on("far")),
                                   route("far-again", on("ann@far"))}}});
  const auto process = here.start_assay({"campaign", "study.json"});
  here.wait_for_requests(4);
  EXPECT_THAT(of_each_cell("state"), ElementsAre("running", "running", "running", "running", "pending"));
  EXPECT_EQ(interrupt(*process), 3);
  EXPECT_EQ(changes_of_runner(), 3);
  const Json clean_up = record()["starts"][0]["clean_up"];
  EXPECT_EQ(clean_up["verified"], true) << clean_up;
  EXPECT_THAT(clean_up["stopped"], SizeIs(4));
  EXPECT_THAT(clean_up["runners"], SizeIs(3));
  for (const int runner : here.request_log()) EXPECT_FALSE(is_running(runner));
}

TEST_F(CampaignTest, InterruptedAndStartedAgainItMeasuresEveryRowOnce) {
  write_campaign({{"suites", Words{"suite.json", "other.json"}}});
  const auto process = start_until(kRequestsInACell + 10);
  EXPECT_THAT(campaign(), exits(2, "already running"));
  EXPECT_EQ(interrupt(*process), 3);
  EXPECT_THAT(of_each_cell("state"), ElementsAre("complete", "interrupted"));
  EXPECT_EQ(record()["starts"][0]["stopped_by"], "interrupted");
  const std::string kept = read_file(here.runs().front() / kRowsFile);

  EXPECT_THAT(campaign(), exits(0, "1 to run"));
  ASSERT_THAT(here.runs(), SizeIs(2));
  for (const fs::path& run : here.runs()) expect_every_row_once(here, run);
  EXPECT_THAT(read_file(here.runs().front() / kRowsFile), testing::StartsWith(kept));
  EXPECT_THAT(here.assay({"audit"}), exits(0));
}

TEST_F(CampaignTest, TheCellOfAKilledCampaignKeepsItsDevice) {
  here.script({{"sleep_ms", 100}});
  write_campaign({{"suites", Words{"suite.json", "other.json"}}});
  const auto process = here.start_assay({"campaign", "study.json"});
  here.wait_for_requests(1);
  ::kill(process->id(), SIGKILL);
  process->stop(Seconds(60));
  here.script(Json::object());
  write_campaign({{"suites", Words{"other.json", "suite.json"}}});
  EXPECT_THAT(campaign(), exits(0, "2 complete"));
  EXPECT_THAT(here.request_log(), SizeIs(2 * kRequestsInACell));
  EXPECT_EQ(changes_of_runner(), 1);
}

TEST_F(CampaignTest, OneCellStartedTwiceAtOnceMakesOneRun) {
  const Words cell = {"campaign", "study.json", "--cell", of_each_cell("id").at(0)};
  const auto twin = here.start_assay(cell);
  EXPECT_THAT(here.assay(cell), exits(0));
  EXPECT_EQ(twin->stop(Seconds(120)), 0);
  expect_every_row_once(here, here.only_run());
  EXPECT_THAT(here.request_log(), SizeIs(kRequestsInACell));
  EXPECT_THAT(here.assay(cell + Words{"--repeats", "3"}), exits(2, "has no cell"));
}

TEST_F(CampaignTest, OnOtherHardwareAFinalCellStartsAfreshAndKeepsItsPartialRun) {
  const auto process = start_until(10, {"--final"}, {{"cpu", "Another CPU"}});
  EXPECT_EQ(interrupt(*process), 3);
  const fs::path partial = here.only_run();
  const std::string rows = read_file(partial / kRowsFile);

  EXPECT_THAT(campaign({"--final"}), exits(0, "started afresh", "TABLES.md"));
  ASSERT_THAT(here.runs(), SizeIs(2));
  EXPECT_EQ(read_file(partial / kRowsFile), rows);
  EXPECT_THAT(read_run_record(partial).sittings.back().stopped_by.value_or(""),
              HasSubstr("abandoned: the hardware changed"));
  expect_every_row_once(here, here.runs().back());
  EXPECT_THAT(here.assay({"audit"}), exits(0));
  EXPECT_THAT(here.assay({"tables", "--check"}), exits(0));
}

TEST_F(CampaignTest, AnOlderFinalRunIsReplacedOnlyWithAReason) {
  here.finished_run({"--final"});
  write_campaign({{"suites", Words{"suite.json", "other.json"}}});
  EXPECT_THAT(campaign({"--final"}),
              exits(3, "small / model / fake: ", "--supersede", "1 complete, 1 failed"));
  write_campaign({{"routes", Words{"route.json", route("new")}}});
  EXPECT_THAT(campaign({"--final", "--supersede", "-a new driver"}), exits(0, "2 complete"));
  EXPECT_THAT(read_file(here / "final/TABLES.md"), HasSubstr("a new driver"));
}

TEST_F(CampaignTest, AFailedCellStopsNoOtherAndIsTriedAgain) {
  write_campaign(
      {{"routes",
        Words{scripted_route("dying", {{"fault", "die"}, {"fault_on", Json::array({8})}}),
              route("lost", on("down")), scripted_route("wrong", {{"fail_check", true}}), "route.json"}}});
  const CommandResult result = campaign();
  EXPECT_THAT(result,
              exits(3, "small / model / dying: ", "signal 9", "small / model / lost: ", "Connection refused",
                    "small / model / wrong: a device check failed", "1 complete, 3 failed"));
  EXPECT_THAT(result.output, Not(HasSubstr("--resume")));
  EXPECT_THAT(record().dump(), Not(HasSubstr("host down")));

  write_campaign({{"routes", Words{"dying.json", "wrong.json"}}});
  EXPECT_THAT(campaign(), exits(1, "1 complete, 1 failed"));
  ASSERT_THAT(here.runs(), SizeIs(2));
  for (const fs::path& run : here.runs()) expect_every_row_once(here, run);
}

TEST_F(CampaignTest, AFailedRequestIsKeptAndShowsInEveryExitCode) {
  here.script({{"fault", "error"}, {"fault_on", Json::array({8})}});
  for (int start = 0; start < 2; ++start)
    EXPECT_THAT(campaign(), exits(3, "small / model / fake: 1 request failed"));
  EXPECT_THAT(here.request_log(), SizeIs(kRequestsInACell));
}

TEST_F(CampaignTest, OneChangedWeightByteStopsItBeforeAnyRequest) {
  fs::copy(here / "model", here / "copy");
  Json far = on("far");
  far["model_path"] = (here / "copy").string();
  write_campaign({{"routes", Words{route("far", far), "route.json"}}});
  for (const fs::directory_entry& file : fs::directory_iterator(here / "copy")) {
    if (file.path().extension() != ".safetensors") continue;
    std::string bytes = read_file(file);
    bytes.back() = static_cast<char>(~bytes.back());
    write_file_atomically(file, bytes);
  }
  EXPECT_THAT(campaign(), exits(2, "small / model / far: its weights differ", ".safetensors"));
  EXPECT_THAT(here.request_log(), IsEmpty());

  fs::copy(here / "model", here / "same");
  here.write("same/config.json", read_file(here / "model/config.json") + " ");
  far["model_path"] = (here / "same").string();
  write_campaign({{"routes", Words{route("odd", far)}}});
  EXPECT_THAT(campaign(), exits(2, "small / model / odd: ", "config.json"));

  // The same holds between a finished cell and one that is added later.
  write_campaign();
  ASSERT_THAT(campaign(), exits(0));
  for (const fs::directory_entry& file : fs::directory_iterator(here / "copy")) {
    const fs::path name = file.path().filename();
    if (name.string().starts_with("model")) fs::remove(here / "model" / name);
  }
  write_campaign({{"routes", Words{"route.json", "far.json"}}});
  EXPECT_THAT(campaign(), exits(2, "the finished cell small / model / fake", ".safetensors"));
}

TEST_F(CampaignTest, AnotherProtocolStopsItBeforeAnyRequest) {
  const Words newer = {"sh", "-c", R"("$@" | while read -r line; do
                                        printf '%s\n' "$line" | sed 's/"protocol":1/"protocol":2/'; done)",
                       "sh"};
  write_campaign({{"routes", Words{"route.json", route("newer", {{"prefix", newer}})}}});
  EXPECT_THAT(campaign(), exits(2, "small / model / newer: ", "protocol 2"));
  EXPECT_THAT(here.request_log(), IsEmpty());
}

}  // namespace
}  // namespace assay
