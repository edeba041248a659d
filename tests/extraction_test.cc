// Grading rules and partial credit, from a run to each of its views.
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;

// Under `baseline` it gets 3 of the first case's 4 leaves with 5 given, and none of the second's 3.
constexpr std::string_view kInvoiceAnswer =
    R"("vendor": "ELM  ltd", "total": 4.51, "items": ["<b>", "pen", "cap"]})";

class Extraction : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    write("suite.json",
          R"({"methods": ["baseline", "grammar"], "repeats": 2, "warmups": 0, "max_new_tokens": 99,
      "schema": {"properties": {"vendor": {}, "total": {}, "items": {"uniqueItems": true}, "note": {"type": "string"}}},
      "grading": {"/vendor": "text", "/total": {"tolerance": 0.01}, "/items": "unordered"},
      "cases": [{"id": "elm", "context": "a", "expected": {"vendor": "Elm Ltd", "total": 4.5, "items": ["pen", "ink"], "note": null}},
                {"id": "oak", "context": "b", "expected": {"vendor": "Oak", "total": 9, "items": ["tea"]}}]})");
    script(
        {{"tokens", tokens_for(kInvoiceAnswer)},
         {"grammar_tokens", tokens_for(R"("vendor": "elm ltd", "total": 4.5, "items": ["ink", "pen"]})")}});
  }
};

TEST_F(Extraction, TheSummaryPoolsLeavesAndNamesWhatTheMaskLeftOut) {
  const fs::path run = finished_run();
  const Json summary = read_json_file(run / "summary.json");
  const Json& baseline = summary["methods"]["baseline"];
  EXPECT_NEAR(baseline["leaf_precision"].get<double>(), 3.0 / 10, 1e-6);
  EXPECT_NEAR(baseline["leaf_recall"].get<double>(), 3.0 / 7, 1e-6);
  EXPECT_NEAR(baseline["leaf_f1"].get<double>(), 6.0 / 17, 1e-6);
  EXPECT_FALSE(baseline.contains("micro_f1"));
  EXPECT_EQ(summary["methods"]["grammar"]["answer_accuracy"], 0.5);
  EXPECT_THAT(summary["warnings"].get<Words>(),
              testing::ElementsAre(HasSubstr("#/properties/items/uniqueItems")));
  EXPECT_THAT(assay({"audit", run}), exits(0));

  Json suite = read_json_file(run / "suite.json");
  suite.erase("grading");
  write_json(fs::relative(run / "suite.json", path()).string(), suite);
  EXPECT_THAT(assay({"audit", run}), exits(1, "graded again"));
}

TEST_F(Extraction, EachViewHasThePathsAndTheLeavesThatDiffer) {
  finished_run();
  EXPECT_THAT(assay({"show", "latest"}),
              exits(0, "leaf F1", "0.353", "/items/*", R"(/total: 4.51, expected 9)"));
  EXPECT_THAT(assay({"show", "latest", "--cases", "elm"}),
              exits(0, R"(wrong: /items/1: "<b>", expected "ink")"));
  const Json quality =
      Json::parse(assay({"show", "latest", "--json"}).output)["quality"]["methods"]["baseline"];
  EXPECT_EQ(quality["leaves"]["paths"]["/vendor"]["f1"], 0.5);
  EXPECT_EQ(quality["fields"]["note"]["invalid"], 0);
  EXPECT_EQ(quality["fields"]["total"]["accuracy"]["value"], 0.5);

  EXPECT_THAT(assay({"diff", "latest"}),
              exits(0, "leaf F1: 0.353 → 0.533", "Leaves by path", "wrong a   /items/-"));
  const Json pair = Json::parse(assay({"diff", "latest", "--json"}).output)["pairs"][0];
  EXPECT_EQ(pair["paths"]["/items/*"]["b"]["right"], 2);
  // Both spellings of the vendor were right.
  EXPECT_EQ(
      pair["fields"].back(),
      Json::parse(R"({"field": "vendor", "changed": 2, "correct_to_wrong": 0, "wrong_to_correct": 0})"));

  EXPECT_THAT(assay({"report", "latest", "--out", "r.html"}), exits(0));
  const std::string page = read_file(path() / "r.html");
  EXPECT_THAT(page, testing::AllOf(HasSubstr("baseline: leaf F1 0.353"), HasSubstr("the leaves that differ"),
                                   HasSubstr("&lt;b&gt;")));
  EXPECT_THAT(page, testing::Not(HasSubstr("\"<b>")));
}

TEST(SeveralLabels, MicroF1IsTheHeadlineWhereSayingNoToAllLooksAccurate) {
  const Workspace here;
  std::string table = "text\ttags\n";
  for (int row = 0; row < 40; ++row)
    table += fmt::format("text {}\t{}\n", row, row < 4 ? "b;c" : row < 22 ? "" : "a");
  here.write("t.tsv", table);
  fs::remove(here / "suite.json");
  ASSERT_THAT(here.assay({"init", "t.tsv", "--out", "suite.json", "--multi-label", "tags"}),
              exits(0, "3 booleans"));
  here.script({{"tokens", here.tokens_for(R"("a": false, "b": false, "c": false})")},
               {"grammar_tokens", here.tokens_for(R"("a": true, "b": false, "c": false})")}});
  EXPECT_THAT(here.run({"--methods", "baseline,grammar"}), exits(0, "micro-F1"));
  const Json methods = read_json_file(here.only_run() / "summary.json")["methods"];
  EXPECT_GT(methods["baseline"]["field_accuracy"], methods["grammar"]["field_accuracy"]);
  EXPECT_EQ(methods["baseline"]["micro_f1"], 0);
  // 18 are rightly true, of 40 answered so and 26 expected.
  EXPECT_NEAR(methods["grammar"]["micro_f1"].get<double>(), 36.0 / 66, 1e-6);
  EXPECT_THAT(here.assay({"report", "latest", "--out", "r.html"}), exits(0, "grammar is better by micro-F1"));
  EXPECT_THAT(here.assay({"audit", here.only_run()}), exits(0));
}

}  // namespace
}  // namespace assay
