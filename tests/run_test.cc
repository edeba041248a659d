// `assay run` on the fake runner: what is measured, recorded and refused.
#include <csignal>

#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class RunCommand : public testing::Test {
 protected:
  void change_suite(const char* patch) const {
    Json suite = small_suite();
    suite.merge_patch(Json::parse(patch));
    here.write_json("suite.json", suite);
  }

  void expect_refusal(const CommandResult& result,
                      const testing::Matcher<const CommandResult&>& matcher) const {
    EXPECT_THAT(result, matcher);
    EXPECT_THAT(result.output, IsEmpty());
    EXPECT_FALSE(fs::exists(here / "exploratory"));
    EXPECT_THAT(here.request_log(), IsEmpty());
  }

  Json summary() const { return read_json_file(here.only_run() / "summary.json"); }

  Workspace here;
};

TEST_F(RunCommand, WritesEveryRowAndTheirSummary) {
  EXPECT_THAT(here.run(), exits(0, "speed-up", "baseline", "constrained", "run: exploratory/small/"));
  const std::vector<Json> rows = read_rows(here.only_run());
  ASSERT_THAT(rows, SizeIs(18));
  double total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i];
    EXPECT_EQ(row["warmup"], i < 6);
    EXPECT_GT(row["prepare_ms"], 0);
    EXPECT_NEAR(row["latency_ms"], row["prepare_ms"].get<double>() + 10, 1e-9);
    if (row["method"] == "baseline" && i >= 6) total += row["latency_ms"].get<double>();
  }
  const Json baseline = summary()["methods"]["baseline"];
  EXPECT_EQ(baseline["n"], 6);
  EXPECT_NEAR(baseline["latency_mean_ms"], total / 6, 1e-6);
  // It always answers billing and false: 1, 2 and 1 of the cases' fields.
  EXPECT_NEAR(baseline["field_accuracy"], 4.0 / 6, 1e-6);
  EXPECT_NEAR(baseline["answer_accuracy"], 1.0 / 3, 1e-6);
  EXPECT_NEAR(summary()["methods"]["constrained"]["field_accuracy"], 0.5, 1e-6);
}

TEST_F(RunCommand, SealsWithHashesOfAllOtherFiles) {
  const fs::path run = here.finished_run();
  std::string expected;
  for (const char* file : {"rows.jsonl", "run.json", "suite.json", "summary.json"}) {
    expected += sha256(read_file(run / file)) + "  " + file + "\n";
  }
  EXPECT_EQ(read_file(run / "SHA256SUMS"), expected);
  EXPECT_EQ(std::distance(fs::directory_iterator(run), {}), 5);
  EXPECT_THAT(read_file(here / "exploratory/.gitattributes"), HasSubstr("* -text"));
}

TEST_F(RunCommand, JsonOutputIsTheSummaryAndTheFolder) {
  Json printed = Json::parse(here.run({"--json"}).output);
  EXPECT_EQ(printed["run"], here.only_run().string());
  printed.erase("run");
  EXPECT_EQ(printed, summary());
}

TEST_F(RunCommand, NeverOverwritesARun) {
  for (int i = 0; i < 3; ++i) here.finished_run();
  EXPECT_THAT(here.runs(), SizeIs(3));
}

TEST_F(RunCommand, RecordsNoPathOfThisMachine) {
  const CommandResult result = here.assay({"run", here / "suite.json", "--model", here / "model", "--route",
                                           here / "route.json", "--root", here.path()});
  ASSERT_THAT(result, exits(0));
  for (const char* file : {"run.json", "suite.json"}) {
    const std::string text = read_file(here.only_run() / file);
    EXPECT_THAT(text, Not(HasSubstr(here.path().string())));
    EXPECT_THAT(text, Not(HasSubstr(program(""))));
    EXPECT_THAT(text, HasSubstr("$MODEL"));
  }
}

TEST_F(RunCommand, AFlagBeatsARouteWhichBeatsTheSuite) {
  change_suite(R"({"repeats": 5, "warmups": 5, "attention": "eager"})");
  Json route = read_json_file(here / "route.json");
  route["settings"] = {{"repeats", 4}, {"warmups", 0}};
  here.write_json("route.json", route);
  const Json suite =
      read_json_file(here.finished_run({"--repeats", "1", "--cases", "late,charged"}) / "suite.json");
  EXPECT_EQ(suite["repeats"], 1);
  EXPECT_EQ(suite["warmups"], 0);
  EXPECT_EQ(suite["attention"], "eager");
  EXPECT_THAT(suite["cases"], SizeIs(2));
}

TEST_F(RunCommand, TwoIdenticalMethodsOnARunnerThatGetsSlowerHaveARatioNearOne) {
  // In a fixed order the second method would be 1/19 slower.
  here.script({{"inference_ms", 0}, {"slowdown_ms", 1e5}});
  here.finished_run({"--warmups", "0", "--repeats", "6"});
  EXPECT_NEAR(summary()["methods"]["constrained"]["speedup"], 1, 0.001);
}

TEST_F(RunCommand, TokensAreCountedFromIdsToTheFirstEndToken) {
  const TokenIds spaces = here.tokens_for("      ");
  TokenIds twice = spaces;
  twice.push_back(spaces.back());
  here.script({{"tokens", twice}});
  const Json row = read_rows(here.finished_run({"--methods", "baseline"})).back();
  EXPECT_EQ(row["tokens"], Json(spaces));
  EXPECT_EQ(row["text"], "{\n      ");
  EXPECT_EQ(row["finish_reason"], "stop");
  EXPECT_EQ(row["syntax_valid"], false);
}

TEST_F(RunCommand, ABaselineThatRepeatsItselfToTheLimitPutsAWarningOnTheSpeedUp) {
  here.script({{"tokens", TokenIds(64, here.tokens_for("a").front())}});
  const CommandResult result = here.run();
  EXPECT_THAT(result, exits(0));
  EXPECT_THAT(result.output, HasSubstr("× (!)"));
  EXPECT_THAT(result.output, HasSubstr("6 of 6 answers hit the token limit"));
  EXPECT_EQ(summary()["methods"]["baseline"]["token_limit_rate"], 1);
}

TEST_F(RunCommand, AFailedRequestIsAWrongAnswerWithNoLatency) {
  here.script({{"fault", "error"}, {"fault_on", {6}}});
  EXPECT_THAT(here.run(), exits(3, "1 of 6 requests failed", "out of memory"));
  const std::vector<Json> rows = read_rows(here.only_run());
  ASSERT_THAT(rows, SizeIs(18));
  EXPECT_TRUE(rows[6]["latency_ms"].is_null());
  EXPECT_GT(rows[6]["elapsed_ms"], 0);
  EXPECT_EQ(rows[6]["answer_correct"], false);
  EXPECT_EQ(summary()["methods"]["baseline"]["errors"], 1);
  EXPECT_EQ(summary()["methods"]["baseline"]["n"], 6);
}

TEST_F(RunCommand, AFaultThatSticksToTheRunnerCostsOneRow) {
  here.script({{"fault", "spoil"}, {"fault_on", {6}}});
  EXPECT_THAT(here.run(), exits(3, "1 of 6 requests failed", "illegal memory access"));
  EXPECT_EQ(std::ranges::count_if(read_rows(here.only_run()),
                                  [](const Json& row) { return row.contains("error"); }),
            1);
  EXPECT_NE(here.request_log().front(), here.request_log().back());
}

TEST_F(RunCommand, NonsenseIsAFailedRow) {
  here.script({{"tokens", Json::array()}, {"fault", "few-scores"}, {"fault_from_prompt_length", 1}});
  EXPECT_THAT(here.run(), exits(3, "no tokens", "3 scores for 4 candidates"));
  EXPECT_TRUE(summary()["methods"]["baseline"]["latency_mean_ms"].is_null());
  EXPECT_EQ(summary()["methods"]["constrained"]["errors"], 6);
}

TEST_F(RunCommand, AHungRunnerCostsOneRowAndIsStartedAgain) {
  Json route = read_json_file(here / "route.json");
  route["timeout_s"] = 3;
  here.write_json("route.json", route);
  here.script({{"fault", "hang"}, {"fault_on", {7}}});
  EXPECT_THAT(here.run(), exits(3, "timed out"));
  EXPECT_EQ(summary()["methods"]["constrained"]["errors"], 1);
  EXPECT_EQ(summary()["methods"]["constrained"]["n"], 6);
  EXPECT_THAT(here.request_log(), Each(Not(testing::Truly(is_running))));
}

TEST_F(RunCommand, ADeadRunnerKeepsEveryFinishedRow) {
  here.script({{"fault", "die"}, {"fault_on", {9}}});
  EXPECT_THAT(here.run(), exits(3, "the runner died with signal 9", "last words", "--resume"));
  EXPECT_THAT(read_rows(here.only_run()), SizeIs(9));
  EXPECT_FALSE(fs::exists(here.only_run() / "SHA256SUMS"));
}

TEST_F(RunCommand, CtrlCKeepsEveryFinishedRowAndLeavesNoProcess) {
  here.script({{"fault", "hang"}, {"fault_on", {8}}});
  const auto assay = here.start_assay(Workspace::fake_run());
  here.wait_for_requests(9);
  ::kill(assay->id(), SIGINT);
  EXPECT_EQ(assay->stop(Seconds(30)), 3);
  EXPECT_THAT(assay->error_output(), HasSubstr("interrupted"));
  EXPECT_THAT(read_rows(here.only_run()), SizeIs(8));
  EXPECT_FALSE(is_running(here.request_log().back()));
}

TEST_F(RunCommand, AFailedDeviceCheckPrintsItsFiguresAndMakesNoFolder) {
  here.script({{"fail_check", true}});
  expect_refusal(here.run(), exits(1, "tree scores", "deviation 0.5", "tolerance 0.002"));
}

TEST_F(RunCommand, AMalformedSuiteIsRefusedWithLineAndColumn) {
  here.write("suite.json", "{\n  \"name\": \"x\",\n  \"cases\": [}\n");
  expect_refusal(here.run(), exits(2, "suite.json", "line 3, column 13"));
}

TEST_F(RunCommand, InvalidIsToldFromUnsupported) {
  change_suite(R"({"schema": {"allOf": []}})");
  CommandResult result = here.run();
  expect_refusal(result, exits(2, "invalid", "allOf"));
  EXPECT_THAT(result.error_output, Not(HasSubstr("unsupported")));

  change_suite(R"({"schema": {"allOf": [{}]}})");
  result = here.run();
  expect_refusal(result, exits(2, "unsupported", "allOf"));
  EXPECT_THAT(result.error_output, Not(HasSubstr("invalid")));
  EXPECT_THAT(here.run({"--methods", "baseline"}), exits(0));
}

TEST_F(RunCommand, ScoringRefusesAnotherPrefill) {
  change_suite(R"({"prefill": ""})");
  expect_refusal(here.run(), exits(2, "prefill"));
}

TEST_F(RunCommand, APromptThatIsTooLongIsRefusedWithBothLengths) {
  Json suite = small_suite();
  suite["cases"][1]["context"] = replace_all(std::string(5000, 'x'), "x", "q7 ");
  here.write_json("suite.json", suite);
  const CommandResult result = here.run();
  expect_refusal(result, exits(2, "\"invoice\"", "too long", "context is 8192"));
  EXPECT_THAT(result.error_output, testing::ContainsRegex("has [0-9]{4,} tokens"));
}

TEST_F(RunCommand, AnAnswerThatTheSchemaRulesOutGetsAWarning) {
  Json suite = small_suite();
  suite["cases"][0]["expected"]["topic"] = "biling";
  here.write_json("suite.json", suite);
  EXPECT_THAT(here.run(), exits(0, "warning", "\"biling\""));
}

TEST_F(RunCommand, BadFlagsAreRefusedWithAHint) {
  expect_refusal(here.run({"--repeat", "2"}), exits(2, "--repeats"));
  expect_refusal(here.run({"--repeats", "0"}), exits(2, "--repeats"));
  expect_refusal(here.run({"--methods", "constraned"}), exits(2, "did you mean \"constrained\""));
  expect_refusal(here.run({"--device", "tpu"}), exits(2, "tpu"));
  expect_refusal(here.run({"--dtype", "int8"}), exits(2, "bfloat16"));
  expect_refusal(here.run({"--cases", "lat"}), exits(2, "did you mean \"late\""));
  expect_refusal(here.run({"--label", "../up"}), exits(2, "label"));
  expect_refusal(here.assay({"run", "diagnostics"}), exits(2, "did you mean \"diagnostic\""));
  expect_refusal(here.assay({"rnu"}), exits(2, "unknown command"));
}

TEST_F(RunCommand, UnlikeCasesAreReportedOneByOne) {
  change_suite(R"({"report_by_case": true})");
  EXPECT_THAT(here.run().output, testing::ContainsRegex("invoice +constrained +2 "));
  EXPECT_EQ(summary()["cases"][2]["case"], "late");
}

TEST(DoctorCommand, ReportsTheFarEndOfARoute) {
  const Workspace here;
  EXPECT_THAT(here.assay({"doctor", "--route", "route.json"}), exits(0, "Fake CPU"));
  here.write_json("gone.json", {{"name", "gone"}, {"kind", "libtorch"}, {"command", "./no-such-runner"}});
  const CommandResult result = here.assay({"doctor", "--route", "gone.json", "--json"});
  EXPECT_THAT(result, exits(3, "no-such-runner"));
  EXPECT_EQ(Json::parse(result.output)["ok"], false);
}

}  // namespace
}  // namespace assay
