#include <string>
#include <vector>

#include "harness/base/files.h"
#include "harness/base/gzip.h"
#include "tests/edited_run.h"
#include "tests/pool_workspace.h"
#include "tests/support/scaled_weights.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class Reproduce : public testing::Test {
 protected:
  CommandResult again(const fs::path& run, const Words& more = {}) const {
    return here.assay(Words{"reproduce", run, "--model", "model", "--route", "route.json"} + more);
  }
  Json verdict(const fs::path& run, const Words& more = {}) const {
    return Json::parse(again(run, more + Words{"--json"}).output);
  }

  // As a careful forger would: the summary and every hash are made again, so that the audit passes.
  void forge(const fs::path& run, const std::function<void(std::vector<Json>&)>& edit) const {
    unseal(run, read_rows(run).size());
    edit_rows(run, edit);
    ASSERT_THAT(here.resume(run), exits(0));
    ASSERT_THAT(here.assay({"audit", run}), exits(0));
  }

  Workspace here;
};

TEST_F(Reproduce, MeasuresTheStoredSuiteWithTheRecordedSettingsAsANewExploratoryRun) {
  const fs::path run = here.finished_run({"--final", "--repeats", "3", "--candidate-encoding", "split"});
  fs::remove(here / "suite.json");
  const Json found = verdict(run);
  EXPECT_EQ(found.at("ok"), true);
  EXPECT_EQ(found.at("answers"),
            Json::parse(R"({"reproduced": true, "compared": 18, "equal": 18, "differing": []})"));
  EXPECT_EQ(found.at("tokens").at("equal"), 9);
  EXPECT_EQ(found.at("inputs").at("equal"), 18);
  EXPECT_EQ(found.at("speedups").at(0).at("reproduced"), true);
  EXPECT_EQ(found.at("setup"), Json::array());

  const fs::path copy = here / found.at("run").get<std::string>();
  EXPECT_THAT(copy.string(), HasSubstr("exploratory"));
  EXPECT_EQ(read_json_file(copy / "run.json").at("settings"),
            read_json_file(run / "run.json").at("settings"));
  EXPECT_THAT(here.assay({"audit"}), exits(0, "2 runs"));
}

TEST_F(Reproduce, AnotherMachineAndSpeedUpAreSaidAndFailNothing) {
  const fs::path run = here.finished_run();
  forge(run, [](std::vector<Json>& rows) {
    for (Json& row : rows) {
      if (row["method"] != "baseline") continue;
      for (const char* time : {"latency_ms", "inference_ms"}) row[time] = row[time].get<double>() + 100;
    }
  });
  here.script({{"cpu", "Another CPU"}});
  EXPECT_THAT(again(run, {"--limit", "2"}),
              exits(0, "2 of its 3 cases", "differs", "Another CPU", "Every answer"));
}

TEST_F(Reproduce, AForgedAnswerInOneLateRepeatIsNamedWithItsMargin) {
  here.script({{"prefer_last", true}});
  const std::vector<Json> other = read_rows(here.finished_run({"--label", "other"}));
  here.script(Json::object());
  const fs::path run = here.finished_run();
  std::string forged;
  forge(run, [&](std::vector<Json>& rows) {
    std::size_t line = rows.size() - 1;
    while (rows[line]["method"] != "constrained") --line;
    rows[line] = other[line];
    forged = rows[line]["case"];
  });
  const CommandResult result = again(run);
  EXPECT_THAT(result,
              exits(1, "case \"" + forged + "\", constrained: the answer is not", "repeat 1", "(margin 1)"));
  EXPECT_THAT(result.output, Not(HasSubstr("Every answer")));
  EXPECT_EQ(verdict(run).at("answers").at("differing"), Json::array({forged}));
}

TEST_F(Reproduce, OtherInputsAndScoresAreSaidThoughTheAnswersStay) {
  const fs::path run = here.finished_run();
  forge(run, [](std::vector<Json>& rows) {
    for (Json& row : rows) {
      if (row["case"] != "invoice") continue;
      row["input_sha256"] = std::string(64, 'a');
      if (row.contains("scores")) row["scores"]["topic"][0]["log_likelihood"] = -0.5;
    }
  });
  const Json found = verdict(run);
  EXPECT_EQ(found.at("ok"), true);
  EXPECT_EQ(found.at("inputs").at("differing"), Json::array({"invoice"}));
  EXPECT_EQ(found.at("scores").at("differing"), Json::array({"invoice"}));
}

TEST_F(Reproduce, ARunThatFailsItsAuditOrIsUnfinishedIsNotRun) {
  const fs::path run = here.finished_run();
  edit_rows(run, [](std::vector<Json>& rows) { rows.back()["text"] = "{}"; });
  EXPECT_THAT(again(run), exits(1, "rows.jsonl", "nothing was run"));
  unseal(run, 7);
  EXPECT_THAT(again(run), exits(2, "unfinished"));
  EXPECT_THAT(again(here / "model"), exits(2, "not a run"));
  EXPECT_THAT(here.runs(), SizeIs(1));
}

TEST_F(Reproduce, OtherWeightsAreRefusedWhereverTheRunnerFindsThem) {
  const fs::path run = here.finished_run();
  fs::copy(here / "model", here / "far");
  scale_weights(here / "far", "lm_head.weight", 1.01F);
  Json route = read_json_file(here / "route.json");
  route["model_path"] = (here / "far").string();
  here.write_json("far.json", route);
  EXPECT_THAT(here.assay({"reproduce", run, "--model", "far", "--route", "route.json"}),
              exits(2, ".safetensors"));
  EXPECT_THAT(here.assay({"reproduce", run, "--model", "model", "--route", "far.json"}),
              exits(2, ".safetensors"));
  EXPECT_THAT(here.runs(), SizeIs(1));
  here.write("model/README.md", "Only the card differs.");
  EXPECT_THAT(again(run), exits(0));
}

TEST_F(Reproduce, NothingThatTheRecordNamesIsRunOrRead) {
  const fs::path run = here.finished_run();
  const std::size_t requests = here.request_log().size();
  edit_record(run, [&](Json& record) {
    record["route"]["definition"]["command"] = Words{"touch", "ran"};
    record["model"]["name"] = "model";
  });
  EXPECT_THAT(here.assay({"reproduce", run, "--model", "model"}), exits(2, "--route", "\"touch\""));
  EXPECT_THAT(here.assay({"reproduce", run, "--route", "route.json"}),
              exits(2, "not from the hub", "--model"));
  EXPECT_FALSE(fs::exists(here / "ran"));
  EXPECT_THAT(here.request_log(), SizeIs(requests));
}

TEST_F(Reproduce, AnImpossibleConcurrencyFailsTheAudit) {
  const fs::path run = here.finished_run();
  for (const int concurrency : {0, 1000000}) {
    edit_record(run, [&](Json& record) { record["settings"]["concurrency"] = concurrency; });
    EXPECT_THAT(again(run), exits(1, "the concurrency must be from 1", "nothing was run"));
  }
}

TEST_F(Reproduce, ARoutesSettingsDoNotBeatTheRecordedOnes) {
  const fs::path run = here.finished_run();
  Json route = read_json_file(here / "route.json");
  route["settings"] = {{"quantize", "int8"}, {"repeats", 1}};
  here.write_json("route.json", route);
  const fs::path copy = here / verdict(run).at("run").get<std::string>();
  EXPECT_EQ(read_json_file(copy / "run.json").at("settings"),
            read_json_file(run / "run.json").at("settings"));
}

TEST_F(Reproduce, ARequestThatFailsHereIsNoPass) {
  const fs::path run = here.finished_run();
  here.script({{"fault", "error"}, {"fault_on", {18 + 9}}});
  EXPECT_THAT(again(run), exits(3, "1 request failed here"));
}

TEST_F(Reproduce, ALoadRunIsOfferedItsLevelsAgain) {
  ASSERT_THAT(here.assay({"load", "suite.json", "--model", "model", "--route", "route.json", "--rates", "40",
                          "--duration", "0.3", "--methods", "constrained"}),
              exits(0));
  const Json found = verdict(here.only_run());
  EXPECT_EQ(found.at("ok"), true);
  const Json levels =
      read_json_file(here / found.at("run").get<std::string>() / "run.json").at("load").at("levels");
  ASSERT_THAT(levels, SizeIs(1));
  EXPECT_EQ(levels[0].at("rate"), 40);
}

TEST_F(Reproduce, TheTablesAndTheReportPrintTheCommand) {
  const fs::path run = here.finished_run({"--final"});
  ASSERT_THAT(here.assay({"tables"}), exits(0));
  ASSERT_THAT(here.assay({"report", run, "--out", "page.html"}), exits(0));
  const std::string command =
      "assay reproduce " + run.lexically_relative(here.path()).string() + " --model MODEL --route FILE";
  EXPECT_THAT(read_file(here / "final/TABLES.md"), HasSubstr('`' + command + '`'));
  EXPECT_THAT(read_file(here / "page.html"), HasSubstr(command));
}

TEST_F(Reproduce, StoredRunsOfEachFormatGiveTheirAnswersOnTheShippedRunner) {
  if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
  for (const char* run : {"format-1/run", "format-2/run"}) {
    EXPECT_THAT(here.assay({"reproduce", source_path("tests/stored") / run, "--model", "model"}),
                exits(0, "Every answer was reproduced"));
  }
  // This one was made with a wrong mask over pictures, so only its case without any comes out the same.
  const CommandResult media = here.assay({"reproduce", source_path("tests/stored/format-1/media-run"),
                                          "--model", source_path("tests/fixtures/tiny-gemma4"), "--json"});
  ASSERT_THAT(media, exits(1));
  EXPECT_EQ(Json::parse(media.output).at("inputs").at("equal"), 6);
  EXPECT_EQ(Json::parse(media.output).at("scores").at("differing"), Json::array({"media"}));
  EXPECT_THAT(here.assay({"audit"}), exits(0, "3 runs"));
}

class ReproduceWithAPool : public PoolTest {};

// The pool's rows lack the cases that --limit left out too, and its columns have names of their own.
TEST_F(ReproduceWithAPool, TheDataFileOrTheSuiteGivesItAndIsHeldToItsHash) {
  const std::string rows = tickets({"kettle", "lamp", "sofa", "rug", "desk", "clock", "vase", "mirror"});
  here.write("all.csv", "message,kind\n" + rows);
  ASSERT_THAT(here.assay({"init", "all.csv", "--out", "own.json", "--sample", "6", "--nearest", "2"}),
              exits(0));
  const fs::path original = run({"--methods", "words,constrained", "--limit", "3"});
  const auto again = [&](const Words& more) { return here.assay(fake({"reproduce", original}) + more); };

  EXPECT_THAT(again({}), exits(0, "words was not run", "--pool"));
  here.write("own.json.gz", gzip(read_file(here / "own.json")));
  for (const char* pool : {"all.csv", "own.json", "own.json.gz"}) {
    const CommandResult result = again({"--pool", pool});
    EXPECT_THAT(result, exits(0, "Every answer", "No difference in set-up"));
    EXPECT_THAT(result.output, Not(HasSubstr("DIFFER")));
  }
  here.write("saved.csv", "\xEF\xBB\xBF" + replace_all("message,kind\n" + rows, "\n", "\r\n"));
  EXPECT_THAT(again({"--pool", "saved.csv"}), exits(0, "Every answer"));
  here.write("more.csv", "message,kind\n" + rows + "Where is my parcel,shipping\n");
  EXPECT_THAT(again({"--pool", "more.csv"}), exits(2, "the pool changed", "more.csv"));
}

}  // namespace
}  // namespace assay
