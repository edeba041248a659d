// Files that a release wrote, which every later one must open. They are never regenerated.
#include <fmt/format.h>

#include <map>
#include <string_view>
#include <utility>

#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;

std::string stored(const std::string& name) { return source_path("tests/stored/format-1/" + name); }

TEST(FormatOne, ARunPassesTheAuditWithItsWeights) {
  EXPECT_THAT(Workspace().assay({"audit", stored("run"), "--model", "model"}), exits(0, "12 rows"));
}

TEST(FormatOne, AManifestStillDescribesItsModel) {
  EXPECT_THAT(Workspace().assay({"manifest", "model", "--check", stored("manifest.json")}), exits(0));
}

TEST(FormatOne, AFrozenSuiteSendsTheSameIds) {
  const Workspace here;
  fs::copy_file(stored("frozen.json"), here / "suite.json", fs::copy_options::overwrite_existing);
  here.script({{"tokens", here.tokens_for("}")}});
  EXPECT_EQ(read_rows(here.finished_run()).back()["input_sha256"],
            read_rows(stored("run")).back()["input_sha256"]);
}

// In `served`, a run at concurrency 4 supersedes one at 1. Every request takes about 20 ms, but two of
// baseline's four first waited a second after a 429, and one of grammar's failed. One case is the example.
class ServedFormatOne : public testing::Test, protected Workspace {
 protected:
  ServedFormatOne() { fs::copy(stored("served"), path(), fs::copy_options::recursive); }

  Json shown() const { return Json::parse(assay({"show", current(), "--json"}).output); }
  fs::path current() const { return runs().back(); }
};

TEST_F(ServedFormatOne, ItAuditsByItsOwnRulesAndItsOwnKey) {
  EXPECT_THAT(assay({"audit"}), exits(0, "2 runs"));
  EXPECT_THAT(assay({"tables"}), exits(0, "1 final run (1 more superseded)"));
}

TEST_F(ServedFormatOne, EveryViewCorrectsItsFiguresFromItsRows) {
  const Json as_stored = read_json_file(current() / "summary.json").at("methods");
  ASSERT_GT(as_stored.at("grammar").at("speedup"), 5);
  ASSERT_EQ(as_stored.at("baseline").at("answer_accuracy"), 0.75);
  std::map<std::string, double> ms;
  for (const Json& row : read_rows(current())) {
    if (row.at("case") != "c3")
      ms[row.at("method")] += row.at("latency_ms").get<double>() - row.at("retry_ms").get<double>();
  }
  const double speedup = ms["baseline"] / ms["grammar"];
  const Json methods = shown().at("methods");
  EXPECT_NEAR(methods.at("grammar").at("speedup").get<double>(), speedup, 1e-6);
  EXPECT_EQ(methods.at("grammar").at("speedup_caveats"), Json(Words{"failures", "retries"}));
  EXPECT_EQ(methods.at("baseline").at("retries"), 2);
  EXPECT_NEAR(methods.at("baseline").at("answer_accuracy").get<double>(), 2.0 / 3, 1e-6);

  EXPECT_THAT(assay({"diff", current()}), exits(0, fmt::format("b over a: {:.2f}×", 1 / speedup)));
  ASSERT_THAT(assay({"tables"}), exits(0));
  ASSERT_THAT(assay({"report", current(), "--out", "page.html"}), exits(0));
  for (const char* file : {"final/TABLES.md", "page.html"}) {
    EXPECT_THAT(read_file(path() / file), HasSubstr(fmt::format("{:.2f}× (!)", speedup)));
  }
}

TEST_F(ServedFormatOne, AnUnfinishedOneStillOpens) {
  unseal(current(), 5);
  EXPECT_EQ(shown().at("row_count"), 5);
  EXPECT_THAT(assay({"diff", current()}), exits(0, "is unfinished"));
  EXPECT_THAT(assay({"tables"}), exits(0));
}

TEST(FormatVersion, SelectsTheRulesOfTheSummary) {
  const Workspace here;
  const fs::path run = here.finished_run();
  Json record = read_json_file(run / "run.json");
  EXPECT_EQ(record.at("format_version"), 2);
  EXPECT_TRUE(read_json_file(run / "summary.json").at("methods").at("baseline").contains("graded"));
  unseal(run, read_rows(run).size());
  record["format_version"] = 1;
  write_file_atomically(run / "run.json", dump_indented(record) + '\n');
  ASSERT_THAT(here.resume(run), exits(0));
  EXPECT_FALSE(read_json_file(run / "summary.json").at("methods").at("baseline").contains("graded"));
  EXPECT_THAT(here.assay({"audit", run}), exits(0));
}

std::string tiny_gemma() { return source_path("tests/fixtures/tiny-gemma4"); }

Json json_from(const Words& arguments) {
  const CommandResult result = Workspace().assay(arguments + Words{"--json"});
  EXPECT_THAT(result, exits(0));
  return Json::parse(result.output);
}

// media-run has what `run` lacks: rows of `grammar`, token counts, the runner's peak memory, and media.
TEST(FormatOne, ARunWithMediaPassesTheAuditWithItsWeights) {
  EXPECT_THAT(Workspace().assay({"audit", stored("media-run"), "--model", tiny_gemma()}),
              exits(0, "audit passed", "12 rows", "the weights of 1 run"));
}

TEST(FormatOne, ShowGivesBackEveryRowAsItWasWritten) {
  for (const char* run : {"run", "media-run"}) {
    const Json shown = json_from({"show", stored(run)});
    const std::vector<Json> rows = read_rows(stored(run));
    ASSERT_EQ(shown.at("rows").size(), rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const auto& [key, value] : rows[i].get_ref<const Json::object_t&>()) {
        EXPECT_EQ(shown.at("rows").at(i).at(key), value) << run << ", line " << i + 1;
      }
    }
    const Json& scores = shown.at("quality").at("methods").at("constrained").at("overall").at("scores");
    EXPECT_EQ(scores.at("per_token").is_object(), std::string_view(run) == "media-run");
  }
  EXPECT_THAT(Workspace().assay({"show", stored("media-run")}), exits(0, "grammar", "149 MiB resident"));
}

TEST(FormatOne, RunsAreComparedWithinThemselvesAndWithEachOther) {
  EXPECT_EQ(json_from({"diff", stored("media-run")}).at("pairs").size(), 3);
  // The runs have one question in common, under two tokenizers.
  const Json pairs = json_from({"diff", stored("run"), stored("media-run")}).at("pairs");
  ASSERT_EQ(pairs.size(), 2);
  for (const Json& pair : pairs) {
    for (const char* key : {"cases", "only_in_a", "only_in_b"}) EXPECT_EQ(pair.at(key), 1) << key;
  }
}

TEST(FormatOne, RunsAreReported) {
  const Workspace here;
  ASSERT_THAT(here.assay({"report", stored("media-run"), stored("run"), "--out", "page.html", "--json"}),
              exits(0, R"("audit_passed": true)"));
  const std::string page = read_file(here / "page.html");
  for (const char* run : {"run", "media-run"}) {
    const Json summary = read_json_file(stored(run) + "/summary.json");
    EXPECT_THAT(page, HasSubstr(summary.at("sha256").at("rows.jsonl").get<std::string>()));
  }
  EXPECT_THAT(page, HasSubstr("per token"));
}

TEST(FormatOne, AGoldenFileIsComparedWithinItself) {
  EXPECT_EQ(json_from({"golden", "diff", stored("golden/golden.json")}), Json::parse(R"({
    "reference": "cpu-eager", "differences": [], "drifts": [], "indistinct": [],
    "attention": [{"device": "cpu", "agree": true, "differing": []}]})"));
}

// What the recording runner answered to each request, in their order.
Json recorded_traces() {
  const Json file = read_json_file(stored("golden/golden.json"));
  Json traces = Json::array();
  for (const Json& entry : file.at("details")) {
    for (Json steps : entry.at("steps")) {
      for (Json& step : steps) {
        for (Json& choice : step.at("best")) choice = {{"token", choice.at(0)}, {"logit", choice.at(1)}};
      }
      traces.push_back(std::move(steps));
    }
  }
  return traces;
}

// The fake runner plays `traces` back, so nothing depends on this processor's arithmetic.
CommandResult check_golden_file_against(const Json& traces) {
  const Workspace here;
  here.script({{"operations", Words{"trace"}},
               {"media", {{"kinds", Words{"image", "audio"}}, {"sample_rate", 16000}}},
               {"traces", traces}});
  return here.assay({"golden", "check", stored("golden/golden.json"), "--model", tiny_gemma(), "--route",
                     "route.json", "--require", "cpu-eager,cpu-sdpa", "--explain", "--json"});
}

TEST(FormatOne, AGoldenFileStillHasItsInputsWeightsAndTokens) {
  EXPECT_THAT(check_golden_file_against(recorded_traces()), exits(0, R"("ok": true)", R"("drifts": [])"));
}

TEST(FormatOne, AGoldenFileStillExplainsADifference) {
  Json traces = recorded_traces();
  Json& step = traces.back().at(1);
  std::swap(step["best"][0]["token"], step["best"][1]["token"]);
  step["layers"][2][1] = step["layers"][2][1].get<double>() + 1;
  const CommandResult result = check_golden_file_against(traces);
  ASSERT_THAT(result, exits(1));
  const Json differences = Json::parse(result.output).at("differences");
  ASSERT_EQ(differences.size(), 1);
  EXPECT_EQ(differences[0].at("configuration"), "cpu-sdpa");
  EXPECT_EQ(differences[0].at("first_index"), 1);
  EXPECT_EQ(differences[0].at("explanation").at("near_tie"), false);
  EXPECT_EQ(differences[0].at("explanation").at("departure").at("layer"), 1);  // after the decoder's input
}

std::string stored_two(const std::string& name) { return source_path("tests/stored/format-2/" + name); }

TEST(FormatTwo, ARunAndALoadRunAuditAndOpenInEveryView) {
  const Workspace here;
  for (const std::string& run : {stored_two("run"), stored_two("load-run")}) {
    EXPECT_THAT(here.assay({"audit", run, "--model", "model"}), exits(0, "the weights of 1 run"));
    EXPECT_THAT(here.assay({"report", run, "--out", "page.html", "--json"}),
                exits(0, R"("audit_passed": true)"));
    const Json summary = read_json_file(run + "/summary.json");
    EXPECT_EQ(summary.at("format_version"), 2);
    const Json shown = json_from({"show", run});
    EXPECT_EQ(shown.at("methods"), summary.at("methods"));
    EXPECT_EQ(shown.at("row_count"), read_rows(run).size());
  }
}

// It has a table, a pool, nearest examples and grading rules, and `run` was made from it.
TEST(FormatTwo, ASuiteStillAsksTheSameQuestionsWithTheSameExamples) {
  const Workspace here;
  here.script({{"tokens", here.tokens_for("}")}});
  ASSERT_THAT(here.assay({"run", stored_two("suite/suite.json"), "--model", "model", "--route", "route.json",
                          "--methods", "words,constrained"}),
              exits(0));
  const auto inputs = [](const fs::path& run) {
    std::map<std::pair<std::string, std::string>, Json> found;
    for (const Json& row : read_rows(run)) {
      const std::pair<std::string, std::string> key(row.at("case"), row.at("method"));
      if (key.second == "words") found[key] = row.at("text");
      if (key.second == "constrained") found[key] = {row.at("input_sha256"), row.at("nearest_examples")};
    }
    return found;
  };
  EXPECT_THAT(inputs(here.only_run()), testing::SizeIs(8));
  EXPECT_EQ(inputs(here.only_run()), inputs(stored_two("run")));
}

}  // namespace
}  // namespace assay
