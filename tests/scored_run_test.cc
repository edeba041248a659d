// Bounds, nested answers and quantised weights through `assay run` and its views, on the fake runner.
#include "harness/base/files.h"
#include "tests/support/http/fake_inference.h"
#include "tests/workspace.h"

namespace assay {
namespace {

class ScoredRun : public testing::Test, protected Workspace {
 protected:
  void use_schema(std::string_view schema, std::string_view expected) const {
    write_json(
        "suite.json",
        {{"name", "nested"},
         {"schema", Json::parse(schema)},
         {"cases", Json::array({{{"id", "a"}, {"context", "Late!"}, {"expected", Json::parse(expected)}}})}});
  }
};

TEST_F(ScoredRun, SearchMarksItsBoundsAndClaimsNoCalibration) {
  script({{"bounds", {1}}});
  const fs::path run = finished_run({"--methods", "constrained,search"});
  for (const Json& row : read_rows(run)) {
    EXPECT_FALSE(row["scores"]["topic"][0].contains("bound"));
    EXPECT_EQ(row["scores"]["topic"][1].value("bound", false), row["method"] == "search");
  }
  const Json quality = Json::parse(assay({"show", run, "--json"}).output)["quality"]["methods"];
  EXPECT_TRUE(quality["search"]["overall"]["scores"].is_null());
  // The fake's scores are -1 and -2.
  EXPECT_NEAR(quality["search"]["fields"]["topic"]["bounded_scores"]["median_least_confidence"], 0.7310586,
              1e-6);
  EXPECT_EQ(quality["search"]["fields"]["urgent"]["scores"],
            quality["constrained"]["fields"]["urgent"]["scores"]);
  EXPECT_THAT(assay({"show", run, "--cases", "late"}), exits(0, "≥73.1%", "≤26.9%"));
  EXPECT_THAT(assay({"show", run}), exits(0, "search: calibration", "least confidence"));
  EXPECT_THAT(assay({"report", run, "--out", "page.html"}), exits(0));
  EXPECT_THAT(read_file(path() / "page.html"), testing::HasSubstr("Some scores are only bounds"));
  EXPECT_THAT(assay({"audit", run}), exits(0));
}

TEST_F(ScoredRun, ARunnerWhoseBoundBeatsItsWinnerGetsFailedRows) {
  script({{"bounds", {0}}});
  EXPECT_EQ(run({"--methods", "search"}).status, 3);
  EXPECT_THAT(read_rows(only_run()).back()["error"].get<std::string>(),
              testing::HasSubstr("a bound beats the winner"));
}

constexpr std::string_view kNestedSchema = R"({"type": "object", "properties": {
    "parcel": {"anyOf": [{"$ref": "#/$defs/Parcel"}, {"type": "null"}], "default": null}, "urgent": {"type": "boolean"}},
    "$defs": {"Parcel": {"type": "object", "properties": {"size": {"enum": ["s", "l"]}, "late": {"type": "boolean"}}}}})";

TEST_F(ScoredRun, ANestedAnswerIsGradedShownAndAudited) {
  use_schema(kNestedSchema, R"({"parcel": {"late": true, "size": "s"}, "urgent": false})");
  const fs::path run = finished_run({"--methods", "constrained,search"});
  const Json row = read_rows(run).back();
  EXPECT_EQ(row["text"],
            "{\n  \"parcel\": {\n    \"size\": \"s\",\n    \"late\": true\n  },\n  \"urgent\": true\n}");
  EXPECT_EQ(row["scores"]["parcel.size"].size(), 2);
  EXPECT_EQ(row["schema_compliant"], true);
  EXPECT_EQ(row["correct_fields"], 1);
  const Json quality = Json::parse(assay({"show", run, "--json"}).output)["quality"]["methods"]["search"];
  EXPECT_EQ(quality["fields"]["parcel"]["accuracy"]["value"], 1);
  EXPECT_THAT(assay({"audit", run}), exits(0));

  script({{"prefer_last", true}});
  const fs::path other = finished_run({"--methods", "constrained,search"});
  EXPECT_EQ(read_rows(other).back()["text"], "{\n  \"parcel\": null,\n  \"urgent\": false\n}");
  EXPECT_THAT(assay({"audit", other}), exits(0));
  EXPECT_THAT(assay({"diff", run, other}), exits(0, "parcel"));
  EXPECT_THAT(assay({"report", run, other, "--out", "page.html"}), exits(0));
}

TEST_F(ScoredRun, AChangeInsideAnObjectHasTheMarginOfItsOwnField) {
  use_schema(R"({"properties": {"parcel": {"properties": {"size": {"enum": ["s", "m", "l"]}}}}})", "{}");
  script({{"bounds", {2}}});
  const fs::path first = finished_run({"--methods", "search"});
  script({{"prefer_last", true}});
  const fs::path last = finished_run({"--methods", "search"});
  const std::string diff = dump_compact(Json::parse(assay({"diff", first, last, "--json"}).output));
  EXPECT_THAT(diff, testing::HasSubstr(
                        R"("a":{"value":{"size":"s"},"correct":null,"margin":1.0,"margin_is_least":true},)"
                        R"("b":{"value":{"size":"l"},"correct":null,"margin":1.0})"));
}

TEST_F(ScoredRun, AnExpectedKeyWithADotIsWarnedOfAndWrongInEveryFigure) {
  use_schema(kNestedSchema, R"({"parcel.size": "s"})");
  EXPECT_THAT(run({"--methods", "constrained"}), exits(0, "\"parcel.size\"", "does not offer"));
  const Json quality = Json::parse(assay({"show", only_run(), "--json"}).output)["quality"]["methods"];
  EXPECT_EQ(quality["constrained"]["overall"]["accuracy"]["value"], 0);
}

TEST_F(ScoredRun, AServersWeightsAreNeverCalledUnquantised) {
  FakeInference fake;
  fake.tokens = tokens_for("}");
  write_json("route.json", {{"name", "served"}, {"kind", "llama.cpp"}, {"url", fake.server.url()}});
  const fs::path run = finished_run({"--methods", "baseline"});
  Json record = read_json_file(run / "run.json");
  EXPECT_EQ(record["settings"]["quantize"], "unknown");
  record["settings"].erase("quantize");  // as an earlier release wrote it
  write_file_atomically(run / "run.json", record.dump());
  EXPECT_THAT(assay({"list", "--json"}), exits(0, R"("quantize": "unknown")"));
}

TEST_F(ScoredRun, ARefusalRecommendsGrammarOnlyWhereItCanRun) {
  use_schema(R"({"type": "object", "properties": {"note": {"type": "string"}}})", "{}");
  EXPECT_THAT(run({"--methods", "search"}), exits(2, "unsupported", "--methods grammar"));
  use_schema(
      R"({"type": "object", "properties": {"note": {"type": "array", "items": false, "minItems": 1}}, "required": ["note"]})",
      "{}");
  EXPECT_THAT(run({"--methods", "search"}), exits(2, "unsupported", "--methods baseline"));
}

TEST_F(ScoredRun, QuantisedWeightsAreAnotherFinalRunAndShowInEveryView) {
  const fs::path exact = finished_run({"--final"});
  const fs::path quantised = finished_run({"--final", "--quantize", "int8"});
  EXPECT_EQ(read_json_file(quantised / "run.json")["settings"]["quantize"], "int8");
  EXPECT_THAT(assay({"show", quantised}), exits(0, "int8 weights"));
  EXPECT_THAT(assay({"diff", exact, quantised}), exits(0, "quantize"));
  EXPECT_THAT(assay({"list"}), exits(0, "int8"));
  EXPECT_THAT(assay({"tables"}), exits(0));
  EXPECT_THAT(read_file(path() / "final/TABLES.md"), testing::HasSubstr("int8"));
  EXPECT_THAT(assay({"audit"}), exits(0));
}

TEST_F(ScoredRun, AGoldenFileTakesNoQuantisedWeights) {
  Json route = read_json_file(path() / "route.json");
  route["settings"]["quantize"] = "int8";
  write_json("route.json", route);
  EXPECT_THAT(assay({"golden", "record", "--out", "g.json", "--model", "model", "--route", "route.json"}),
              exits(2, "quantize"));
}

}  // namespace
}  // namespace assay
