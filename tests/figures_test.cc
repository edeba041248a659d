// What a figure rests on is counted rightly, and shown beside it.
#include <algorithm>

#include "tests/views.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

using Figures = Views;

TEST_F(Figures, TheGradedCountStandsBesideEveryAccuracy) {
  Json suite = suite_of(12);
  for (std::size_t i = 0; i < 6; ++i) suite["cases"][i].erase("expected");
  write_json("suite.json", suite);
  const std::string folder = final_run({"--methods", "baseline"});
  Json baseline = stored_summary(folder)["methods"]["baseline"];
  EXPECT_EQ(baseline["n"], 12);
  EXPECT_EQ(baseline["graded"], 6);
  EXPECT_EQ(csv().at(0)["graded"], "6");
  EXPECT_THAT(printed({"show", folder}),
              AllOf(ContainsRegex("graded +fields"), ContainsRegex(" 6 +100.0% +100.0%")));
  EXPECT_THAT(markdown(), AllOf(HasSubstr("| Graded | Fields |"), HasSubstr("| 6 | 100.0% |")));
  EXPECT_THAT(html({folder}),
              AllOf(HasSubstr("of its 6 graded answers"), ContainsRegex(">6</td><td[^>]*>100.0%")));
}

TEST_F(Figures, ACaseThatIsItsOwnWorkedExampleIsLeftOutOfTheAccuracies) {
  Json suite = suite_of(3);
  const Json right = suite["cases"][0]["expected"];
  suite["examples"] = {{{"context", "Invoice number 0."}, {"expected", right}},
                       {{"context", "RE: invoice NUMBER 1"}, {"expected", right}}};
  suite["cases"][2]["expected"]["urgent"] = true;
  write("cases.csv",
        "id,text,topic,urgent\nc0,Invoice number 0.,billing,false\nc1,Invoice number 1.,billing,false\n"
        "c2,Invoice number 2.,billing,true\n");
  for (const bool from_table : {false, true}) {
    if (from_table) suite["cases"] = "cases.csv";
    write_json("suite.json", suite);
    const std::string folder = final_run({"--label", from_table ? "table" : "listed"});
    Json shown = json({"show", folder});
    Json& baseline = shown["methods"]["baseline"];
    EXPECT_EQ(baseline["answer_accuracy"], 0.0);
    EXPECT_EQ(baseline["graded"], 1);
    EXPECT_EQ(baseline["own_examples"], 2);
    EXPECT_EQ(baseline["n"], 3);
    EXPECT_EQ(shown["quality"]["methods"]["baseline"]["overall"]["accuracy"]["value"], 0.5);
    Json pair = json({"diff", folder})["pairs"][0];
    EXPECT_EQ(pair["correct_to_wrong"], 0);
    EXPECT_EQ(pair["answer_changed"], 3);
    EXPECT_EQ(json({"rescore", folder, "--lenient", "fence"})["methods"]["baseline"]["cases"], 1);
    EXPECT_THAT(worded_views(folder), Each(HasSubstr("its own worked examples")));
  }
}

TEST_F(Figures, TwentyCopiesOfTwoTextsAreTwoPiecesOfEvidence) {
  Json suite = suite_of(40);
  for (std::size_t i = 0; i < 40; ++i)
    suite["cases"][i]["context"] = i % 2 == 0 ? "One text." : "Another text.";
  write_json("suite.json", suite);
  const std::string folder = final_run();
  Json pair = json({"diff", folder})["pairs"][0];
  EXPECT_EQ(pair["correct_to_wrong"], 40);
  EXPECT_EQ(pair["mcnemar_p"], 0.5) << "two tosses of a coin that fall alike";
  EXPECT_EQ(pair["accuracy_difference"]["low"], nullptr);
  EXPECT_EQ(pair["latency_ratio"]["low"], nullptr);
  EXPECT_EQ(csv().at(0)["answer_accuracy_low"], "");
  EXPECT_THAT(finding({folder}), HasSubstr("neither is shown to be more accurate"));
}

TEST_F(Figures, ALabelOutsideTheSchemaIsInTheRecordAndEveryView) {
  Json suite = suite_of(3);
  suite["cases"][1]["expected"]["topic"] = "biling";
  for (const bool has_free_field : {false, true}) {
    if (has_free_field) suite["schema"]["properties"]["remark"] = {{"type", "string"}};
    write_json("suite.json", suite);
    fs::remove_all(path() / "final");
    EXPECT_THAT(worded_views(final_run({"--methods", "baseline"})),
                Each(AllOf(HasSubstr("biling"), HasSubstr("which its schema does not offer"))));
  }
}

TEST_F(Figures, RepeatsThatGiveDifferentAnswersAreSaidToInEveryView) {
  FakeInference server;
  use_server(server);
  const std::string other = dump_compact(tokens_for("  \"topic\": \"shipping\",\n  \"urgent\": false\n}"));
  server.tamper = [&, requests = 0](const ServedRequest& request, ServedReply& reply) mutable {
    if (!is_probe(request) && ++requests == 6)
      reply.body = replace_all(reply.body, dump_compact(server.tokens), other);
  };
  write_json("suite.json", suite_of(3));
  const std::string said = "repeats gave different answers in 1 case";
  EXPECT_THAT(run({"--final", "--methods", "baseline", "--repeats", "2"}), exits(0, said));
  EXPECT_THAT(worded_views(only_run()), Each(HasSubstr(said)));
}

TEST_F(Figures, FieldsWithOneCaseEachHaveNoFloor) {
  const std::string scaling = source_path("final/scaling/20261226-215942-intel-xeon-2-00ghz");
  const Json baseline = json({"show", scaling}).at("quality").at("methods").at("baseline");
  EXPECT_EQ(baseline.at("overall").at("floor"), nullptr);
  for (const Json& field : baseline.at("fields"))
    EXPECT_EQ(field.at("floor").is_null(), field.at("cases") == 1);
  EXPECT_THAT(html({scaling}),
              AllOf(Not(HasSubstr("commonest label scores")), Not(HasSubstr("on a floor of"))));
}

TEST_F(Figures, AStreamsFirstTokenTimesAreSummarised) {
  FakeInference server;
  use_server(server, true);
  write_json("suite.json", suite_of(21));
  const std::string folder = final_run({"--methods", "baseline"});
  std::vector<double> times;
  for (const Json& row : read_rows(folder)) times.push_back(row.at("ttft_ms"));
  std::ranges::sort(times);
  const Json baseline = stored_summary(folder).at("methods").at("baseline");
  EXPECT_NEAR(baseline.at("ttft_median_ms").get<double>(), times[10], 1e-6);
  EXPECT_NEAR(baseline.at("ttft_p95_ms").get<double>(), times[19], 1e-6);
  EXPECT_THAT(printed({"show", folder}), HasSubstr("first token ms"));
  use_server(server, false);
  EXPECT_FALSE(stored_summary(finished_run()).at("methods").at("baseline").contains("ttft_median_ms"));
}

using FinalKey = Views;

TEST_F(FinalKey, RunsAtTwoConcurrenciesAreNoRivalsAndShowTheirLoad) {
  FakeInference server;
  use_server(server);
  final_run({"--methods", "baseline"});
  ASSERT_THAT(run({"--final", "--methods", "baseline", "--concurrency", "64"}), exits(0));
  EXPECT_THAT(run({"--final", "--methods", "baseline", "--concurrency", "64"}),
              exits(2, "already the final run"));
  EXPECT_THAT(markdown(),
              AllOf(HasSubstr("1 request at a time"), HasSubstr("(served), 64 requests at a time")));
  EXPECT_EQ(csv().front()["concurrency"] + " " + csv().back()["concurrency"], "1 64");
  EXPECT_THAT(assay({"audit"}), exits(0));
}

TEST_F(FinalKey, OtherWeightsInAFolderOfTheSameNameAreNotComparedAsOneModel) {
  final_run();
  const std::string shard = "model/model-00001-of-00002.safetensors";
  write(shard, read_file(path() / shard) + ' ');
  EXPECT_THAT(run({"--final", "--label", "other"}), exits(0));
  EXPECT_THAT(markdown(), Not(HasSubstr("Comparisons")));
}

TEST_F(FinalKey, AUsersSuiteNamedDiagnosticIsToldApartFromTheShippedOne) {
  Json own = suite_of(3);
  own["name"] = "diagnostic";
  write_json("suite.json", own);
  const std::string folder = final_run();
  EXPECT_THAT(html({folder}), HasSubstr("diagnostic (not the shipped suite)"));
  write("suite.json", read_file(source_path("suites/diagnostic.json")));
  ASSERT_THAT(run({"--final"}), exits(0));
  EXPECT_THAT(markdown(), AllOf(HasSubstr("| diagnostic (not the shipped suite) |"),
                                HasSubstr("| diagnostic |"), Not(HasSubstr("Comparisons"))));
  EXPECT_EQ(csv().front()["suite"], "diagnostic (not the shipped suite)");
  EXPECT_THAT(assay({"audit"}), exits(0));
}

}  // namespace
}  // namespace assay
