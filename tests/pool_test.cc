// The pool, and the two things that use it: the method `words`, and nearest examples.
#include <algorithm>

#include "tests/pool_workspace.h"

namespace assay {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Pool : public PoolTest {
 protected:
  static std::string everything_in(const fs::path& run) {
    std::string all;
    for (const fs::directory_entry& entry : fs::directory_iterator(run)) all += read_file(entry.path());
    return all;
  }

  static std::vector<Json> column_of(const fs::path& run, const char* key) {
    std::vector<Json> values;
    for (const Json& row : read_rows(run)) values.push_back(row.at(key));
    return values;
  }

  static Json row_of(const fs::path& run, std::size_t index) {
    const Json id = read_json_file(run / "suite.json").at("cases").at(index).at("id");
    const std::vector<Json> rows = read_rows(run);
    return *std::ranges::find_if(rows, [&](const Json& row) { return row.at("case") == id; });
  }
};

TEST_F(Pool, WordsNeedsNoModelOrRunnerAndGivesTheSameEachTime) {
  write_suite();
  here.write_json("absent.json",
                  {{"name", "absent"}, {"kind", "libtorch"}, {"command", Words{"/no/runner"}}});
  const Words words = {"run", "own.json", "--model", "./no/model", "--route", "absent.json"};
  const fs::path first = json(words).at("run").get<std::string>();
  EXPECT_THAT(column_of(first, "answer_correct"), Each(true));
  EXPECT_EQ(column_of(json(words).at("run").get<std::string>(), "scores"), column_of(first, "scores"));
  EXPECT_THAT(here.assay({"audit", first}), exits(0));
  EXPECT_THAT(here.assay({"report", first, "--out", "page.html"}), exits(0, "Ship words."));
  EXPECT_THAT(here.assay({"manifest", first, "--cyclonedx"}).output,
              testing::AllOf(HasSubstr("CycloneDX"), Not(HasSubstr("machine-learning-model"))));
}

TEST_F(Pool, ARunKeepsItsHashAndOnlyTheRowsThatItShowed) {
  here.write("pool.csv", read_file(here / "pool.csv") + "zebra zebra,other\n");
  write_suite();
  const fs::path control = run();
  EXPECT_THAT(everything_in(control), Not(HasSubstr("toaster")));
  const Json pool = read_json_file(control / "suite.json").at("pool");
  EXPECT_EQ(pool.at("rows"), 11);
  EXPECT_THAT(run_command({{"sha256sum", here / "pool.csv"}}, Seconds(10)).output,
              testing::StartsWith(pool.at("file_sha256").get<std::string>()));

  write_suite({{"nearest_examples", 2}, {"methods", Words{"constrained"}}});
  EXPECT_THAT(everything_in(run()), testing::AllOf(HasSubstr("vase"), Not(HasSubstr("zebra"))));
}

TEST_F(Pool, NoNearCopyOfAnyCaseIsLearnedFromOrShown) {
  here.write("pool.csv",
             read_file(here / "pool.csv") +
                 "Refund the charge for my kettle,other\nREFUND the  charge for my kettle!!,other\n"
                 "no courier brought the clock.,other\n");
  write_suite({{"nearest_examples", 3}, {"methods", Words{"constrained", "words"}}});
  // The clock's case is not run, and is a case all the same.
  const fs::path folder = run({"--limit", "2"});
  const Json pool = read_json_file(folder / "suite.json").at("pool");
  EXPECT_EQ(pool.at("rows"), 10);
  for (const Json& shown : pool.at("shown")) EXPECT_NE(shown.at("expected").at("topic"), "other");
  for (const Json& row : read_rows(folder))
    EXPECT_THAT(row.at("text").get<std::string>(), Not(HasSubstr("other")));
}

TEST_F(Pool, OneClassALackingLabelAndNoRowsAreEachNamed) {
  write_suite();
  here.write("pool.csv", "text,topic\nA refund please,billing\nCharged twice,billing\n");
  EXPECT_THAT(here.assay({"run", "own.json"}), exits(0, R"(the pool has only "billing")", "50.0%"));
  here.write("pool.csv", "text,topic\nA refund please,billing\nHello there,other\n");
  EXPECT_THAT(here.assay({"run", "own.json"}),
              exits(0, R"(the pool has no "shipping", which a case expects)"));
  here.write("pool.csv", read_file(here / "cases.csv"));
  EXPECT_THAT(here.assay({"run", "own.json"}), exits(2, "pool.csv: the pool is empty"));
  here.write("pool.csv", "text,topic\n");
  EXPECT_THAT(here.assay({"run", "own.json"}), exits(2, "pool.csv"));
  here.write("pool.csv", "text,topic\nA refund please,biling\n");
  EXPECT_THAT(here.assay({"run", "own.json"}), exits(2, "pool.csv", "biling"));
  EXPECT_THAT(here.run({"--methods", "words"}), exits(2, "words", "pool"));
}

TEST_F(Pool, InitListsWordsWheneverThereIsOne) {
  const auto methods = [&](const Words& more) {
    fs::remove(here / "own.json");
    EXPECT_THAT(here.assay(Words{"init", "cases.csv", "--out", "own.json", "--examples", "0"} + more),
                exits(0));
    return read_json_file(here / "own.json").at("methods").get<Words>();
  };
  EXPECT_THAT(methods({}), Not(testing::Contains("words")));
  EXPECT_THAT(methods({"--sample", "4"}), testing::Contains("words"));
  EXPECT_EQ(read_json_file(run({"--methods", "words"}) / "suite.json").at("pool").at("rows"), 8);
  EXPECT_THAT(methods({"--pool", "pool.csv", "--nearest", "2"}), testing::Contains("words"));
  EXPECT_EQ(read_json_file(here / "own.json").at("nearest_examples"), 2);
  EXPECT_THAT(here.assay({"init", "cases.csv", "--out", "no.json", "--nearest", "2"}), exits(2, "--pool"));
}

TEST_F(Pool, ThePromptEndsWithTheNearestRow) {
  here.write("pool.csv",
             "text,topic\nRefund the charge,billing\nzebra,other\nRefund the charge for my kettles,billing\n"
             "No courier,shipping\n");
  write_suite({{"nearest_examples", 2}, {"methods", Words{"constrained"}}});
  const fs::path folder = run();
  const Json row = row_of(folder, 0);
  EXPECT_THAT(row.at("nearest_examples").get<std::vector<int>>(), ElementsAre(2, 4));
  EXPECT_THAT(here.assay({"audit", folder}), exits(0));

  const auto example = [](const char* text) {
    return Json{{"context", text}, {"expected", {{"topic", "billing"}}}};
  };
  write_suite({{"methods", Words{"constrained"}},
               {"examples", {example("Refund the charge"), example("Refund the charge for my kettles")}}});
  EXPECT_EQ(row_of(run(), 0).at("input_sha256"), row.at("input_sha256"));
}

TEST_F(Pool, AFrozenSuiteKeepsTheNearestExamplesAndLosesTheControl) {
  write_suite({{"nearest_examples", 2}, {"methods", Words{"constrained", "words"}}});
  const fs::path folder = run({"--methods", "constrained"});
  EXPECT_THAT(here.assay({"freeze", "own.json", "--model", "model", "--out", "frozen.json"}),
              exits(0, "words"));
  fs::remove(here / "pool.csv");
  const fs::path frozen = json(fake({"run", "frozen.json"})).at("run").get<std::string>();
  EXPECT_EQ(column_of(frozen, "input_sha256"), column_of(folder, "input_sha256"));
  EXPECT_THAT(here.assay({"audit", frozen}), exits(0));
}

TEST_F(Pool, ResumingTakesTheSamePoolAndNoOther) {
  write_suite({{"nearest_examples", 2}, {"methods", Words{"constrained", "words"}}});
  const fs::path folder = run();
  const std::vector<Json> answers = column_of(folder, "text");
  unseal(folder, 5);
  EXPECT_THAT(here.resume(folder), exits(2, "give the suite again"));
  const std::string pool = read_file(here / "pool.csv");
  here.write("pool.csv", pool + "One more,other\n");
  EXPECT_THAT(here.assay(fake({"run", "own.json", "--resume", folder})), exits(2, "the pool changed"));
  here.write("pool.csv", pool);
  EXPECT_THAT(here.assay(fake({"run", "own.json", "--resume", folder})), exits(0));
  EXPECT_EQ(column_of(folder, "text"), answers);
  EXPECT_THAT(here.assay({"audit", folder}), exits(0));
}

// The fake runner always says "billing", and the control is always right: 0 against 12 is p = 2 / 2^12.
TEST_F(Pool, EveryViewSaysWhetherAModelBeatsTheControl) {
  here.write("cases.csv",
             read_file(here / "cases.csv") + tickets({"pan", "mat", "jug", "cot", "fan", "urn"}));
  write_suite({{"methods", Words{"constrained", "words"}}});
  const std::string sentence = "constrained loses to the control, words: −50.0 points";
  EXPECT_THAT(here.assay(fake({"run", "own.json", "--final"})), exits(0, sentence));
  const std::string folder = here.only_run();
  EXPECT_THAT(here.assay({"show", folder}), exits(0, sentence));
  EXPECT_THAT(here.assay({"diff", folder, "--methods", "constrained:words"}), exits(0, sentence));
  EXPECT_THAT(here.assay({"report", folder, "--out", "page.html"}), exits(0, sentence));
  EXPECT_THAT(read_file(here / "page.html"), HasSubstr(sentence));
  EXPECT_THAT(here.assay({"tables"}), exits(0));
  EXPECT_THAT(read_file(here / "final/TABLES.md"), HasSubstr(sentence));
  const Json control = json({"show", folder}).at("control").at(0);
  EXPECT_EQ(control.at("beats_control"), false);
  EXPECT_NEAR(control.at("p").get<double>(), 2.0 / 4096, 1e-12);

  const Json verdict = json({"report", folder, "--out", "page.html"}).at("verdict");
  EXPECT_EQ(verdict.at("ship"), Json({{"run", folder}, {"method", "words"}}));
  EXPECT_TRUE(
      json({"report", folder, "--out", "page.html", "--min-accuracy", "0.99"})["verdict"]["ship"].is_null());
  EXPECT_THAT(here.assay({"report", folder, "--min-accuracy", "90"}), exits(2, "--min-accuracy"));
}

TEST_F(Pool, PromptVariantsArePairedAndWhatDifferedIsSaid) {
  const Json plain = {{"methods", Words{"constrained"}}};
  write_suite(plain);
  const std::string first = run();
  Json described = read_json_file(here / "own.json").at("schema");
  described["properties"]["topic"]["description"] = "What it is about";
  for (const auto& [key, value, said] : {std::tuple("instruction", Json("Sort it."), "instruction"),
                                         std::tuple("nearest_examples", Json(1), "nearest examples"),
                                         std::tuple("schema", described, "descriptions")}) {
    Json variant = plain;
    variant[key] = value;
    write_suite(variant);
    const std::string second = run();
    EXPECT_THAT(here.assay({"diff", first, second}), exits(0, said));
    EXPECT_THAT(here.assay({"diff", first, second, "--require", "answers"}), exits(0));
    EXPECT_THAT(here.assay({"diff", first, second, "--require", "tokens"}), exits(2, "prompts"));
    const CommandResult report = here.assay({"report", first, second, "--out", "page.html"});
    EXPECT_THAT(report, exits(0, said));
    EXPECT_THAT(report.output, Not(HasSubstr("not compared")));
  }
}

}  // namespace
}  // namespace assay
