// `assay diff`, and the statistics that `assay run` prints, on the fake runner.
#include <fmt/format.h>

#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class DiffCommand : public testing::Test {
 protected:
  std::string measure(const Words& more = {}) const { return here.finished_run(more); }

  std::string measure_answering(std::string_view members) const {
    here.script({{"tokens", here.tokens_for(members)}});
    return measure();
  }

  CommandResult diff(const Words& arguments) const { return here.assay(Words{"diff"} + arguments); }

  Json diff_json(const Words& arguments, int status = 0) const {
    const CommandResult result = diff(arguments + Words{"--json"});
    EXPECT_THAT(result, exits(status));
    return Json::parse(result.output);
  }

  void change_suite(const char* patch) const {
    Json suite = small_suite();
    suite.merge_patch(Json::parse(patch));
    here.write_json("suite.json", suite);
  }

  void use_cases(int count) const {
    Json suite = small_suite();
    suite["cases"] = Json::array();
    for (int i = 0; i < count; ++i) {
      suite["cases"].push_back({{"context", fmt::format("Ticket {}", i)}, {"expected", {{"urgent", true}}}});
    }
    here.write_json("suite.json", suite);
  }

  void start_template_with(const std::string& text) const {
    Json config = read_json_file(here / "model/tokenizer_config.json");
    config["chat_template"] = text + config["chat_template"].get<std::string>();
    here.write_json("model/tokenizer_config.json", config);
  }

  Workspace here;
};

TEST_F(DiffCommand, ShowsTheSetUpThenTheCountsThenEveryChangedText) {
  const std::string a = measure();
  here.script({{"prefer_last", true}, {"inference_ms", 1000}, {"source", "1"}, {"cpu", "Other CPU"}});
  const std::string b = measure({"--dtype", "bfloat16"});
  const CommandResult result = diff({a, b});
  EXPECT_THAT(result,
              exits(0, "runners/fake.cc", "Other CPU", "bfloat16", "tone=calm", "charged: correct → wrong",
                    R"(topic: "billing" (margin 1) → "shipping" (margin 1), fragile)",
                    "3 distinct cases are too few"));
  EXPECT_LT(result.output.find("Other CPU"), result.output.find("tone=calm"));
  EXPECT_LT(result.output.find("tone=calm"), result.output.find("Changed cases"));

  const Json json = diff_json({a, b});
  ASSERT_THAT(json["pairs"], SizeIs(2));
  EXPECT_EQ(json["pairs"][0]["token_equal"], 3);
  const Json& pair = json["pairs"][1];
  EXPECT_EQ(pair["a"], a);
  EXPECT_EQ(pair["method"], "constrained");
  EXPECT_EQ(pair["cases"], 3);
  EXPECT_EQ(pair["correct_to_wrong"], 1);
  EXPECT_EQ(pair["wrong_to_correct"], 1);
  EXPECT_EQ(pair["answer_changed"], 3);
  EXPECT_EQ(pair["token_equal"], 0);
  EXPECT_EQ(pair["changes"][2]["case"], "late");
  EXPECT_GT(pair["latency_ratio"]["value"], 1);
  EXPECT_TRUE(pair["latency_ratio"].at("low").is_null());
  EXPECT_THAT(pair["latency_ratio"]["raw"], SizeIs(3));
}

TEST_F(DiffCommand, PairsAllRunsInArgumentOrder) {
  const Words runs = {measure({"--label", "c"}), measure({"--label", "b"}), measure({"--label", "a"})};
  const Json pairs = diff_json({runs[2], runs[0], runs[1], "--methods", "baseline"})["pairs"];
  ASSERT_THAT(pairs, SizeIs(3));
  EXPECT_EQ((Words{pairs[0]["a"], pairs[0]["b"], pairs[1]["a"], pairs[1]["b"], pairs[2]["a"], pairs[2]["b"]}),
            (Words{runs[2], runs[0], runs[2], runs[1], runs[0], runs[1]}));
}

TEST_F(DiffCommand, OtherTokensForTheSameAnswerFailOnlyTheTokenGate) {
  const std::string a = measure();
  const std::string b = measure_answering(R"("urgent":false,"topic":"billing"})");
  EXPECT_THAT(diff({"--require", "answers", a, b}), exits(0, "ok"));
  EXPECT_THAT(diff({"--require", "tokens", a, b}), exits(1, "FAILED", "the tokens differ in 3 of 3 cases"));
  const Json json = diff_json({a, b, "--require", "tokens"}, 1);
  EXPECT_EQ(json["ok"], false);
  EXPECT_THAT(json["failures"], SizeIs(1));
  EXPECT_THAT(json["pairs"], SizeIs(2));
  EXPECT_THAT(diff({a, measure_answering("nonsense"), "--require", "answers"}),
              exits(1, "the answer changed"));
}

TEST_F(DiffCommand, RefusesPromptsThatDifferOnlyInBos) {
  const std::string a = measure();
  start_template_with("{{ bos_token }}");
  EXPECT_THAT(diff({a, measure()}), exits(2, "different prompts", "BOS"));
}

TEST_F(DiffCommand, AnotherTemplateIsComparedByContentAndSaysSo) {
  const std::string a = measure();
  start_template_with("You answer tickets for a small shop.");
  EXPECT_THAT(diff({a, measure()}), exits(0, "the chat templates differ", "prompts are not the same"));
}

TEST_F(DiffCommand, RefusesAnEditedTextUnderTheSameTemplate) {
  const std::string a = measure();
  Json suite = small_suite();
  suite["cases"][0]["context"] = "I was charged three times!";
  here.write_json("suite.json", suite);
  EXPECT_THAT(diff({a, measure()}), exits(2, "input_sha256 differs in 1 of 3"));
}

TEST_F(DiffCommand, CountsUnsharedCasesAndRefusesToCompareNothing) {
  const std::string a = measure({"--cases", "charged,invoice", "--methods", "baseline"});
  const std::string b = measure({"--cases", "invoice,late", "--methods", "constrained"});
  EXPECT_THAT(diff({a, b}), exits(2, "share no method", "--methods baseline:constrained"));
  const Json pair = diff_json({a, b, "--methods", "baseline:constrained"})["pairs"].at(0);
  EXPECT_EQ(pair["method"], "baseline:constrained");
  EXPECT_EQ(pair["cases"], 1);
  EXPECT_EQ(pair["only_in_a"], 1);
  EXPECT_EQ(pair["only_in_b"], 1);
  EXPECT_THAT(diff({a, measure({"--cases", "late"}), "--require", "tokens"}), exits(2, "share no case"));
  EXPECT_THAT(diff({a}), exits(2, "nothing to compare"));
}

TEST_F(DiffCommand, BadArgumentsAreNamed) {
  const std::string run = measure();
  EXPECT_THAT(diff({}), exits(2, "needs one run"));
  EXPECT_THAT(diff({run, "absent"}), exits(2, "absent"));
  EXPECT_THAT(diff({run, "model"}), exits(2, "run.json"));
  EXPECT_THAT(diff({run, run, "--methods", "baselin"}), exits(2, "did you mean \"baseline\""));
  EXPECT_THAT(diff({run, "--require", "token"}), exits(2, "did you mean \"tokens\""));
}

TEST_F(DiffCommand, AnUnfinishedRunIsComparedAsFarAsItGotButPassesNoGate) {
  const std::string a = measure();
  const std::string b = measure();
  unseal(b, 8);
  EXPECT_THAT(diff({a, b}), exits(0, "is unfinished", "2 shared cases not yet measured"));
  EXPECT_THAT(diff({a, b, "--require", "answers"}), exits(1, "never measured"));
  unseal(b, 6);
  EXPECT_THAT(diff({a, b}), exits(2, "no case was measured"));
}

TEST_F(DiffCommand, AFailedRequestIsShownWithItsError) {
  here.script({{"fault", "error"}, {"fault_on", {6}}});
  EXPECT_THAT(here.run(), exits(3));
  EXPECT_THAT(diff({"latest"}), exits(0, "a request failed in 1 case", "(failed)", "out of memory"));
}

TEST_F(DiffCommand, ControlCharactersDoNotReachTheTerminal) {
  change_suite(R"({"cases": [{"id": "red\u001b[31m", "context": "x", "tags": {"t": "\u001b[2J"}}]})");
  const CommandResult result = diff({measure_answering(R"("\u001b[1m": 1})"), measure_answering("\x1b[0m")});
  EXPECT_THAT(result, exits(0, "\\u001b[0m", "no case is graded"));
  EXPECT_THAT(result.output, Not(HasSubstr("\x1b")));
}

TEST_F(DiffCommand, OneRunComparesItsOwnMethodsAsRunDoes) {
  use_cases(10);
  const CommandResult result = here.run();
  EXPECT_THAT(result,
              exits(0, "95% interval", "p95 ms", "assay diff exploratory/small/",
                    "baseline → constrained: 10 of 10 answers changed, 10 wrong→correct, 0 correct→wrong",
                    "McNemar p = 0.00195"));
  EXPECT_THAT(result.output, Not(HasSubstr("too few")));
  const Json pairs = diff_json({"latest"})["pairs"];
  ASSERT_THAT(pairs, SizeIs(1));
  EXPECT_EQ(pairs[0]["wrong_to_correct"], 10);
  EXPECT_DOUBLE_EQ(pairs[0]["mcnemar_p"].get<double>(), 2.0 / 1024);
  EXPECT_THAT(diff({"latest"}).output, Not(HasSubstr("run-to-run")));
}

TEST_F(DiffCommand, AnIntervalBetweenRunsSaysWhatItLeavesOut) {
  use_cases(10);
  const Words runs = {measure(), measure()};
  EXPECT_THAT(diff(runs),
              exits(0, "No difference in set-up", "95% interval", "leaves out run-to-run variation"));
  const Json pair = diff_json(runs)["pairs"][0];
  EXPECT_THAT(pair["changes"], IsEmpty());
  EXPECT_LT(pair["latency_ratio"]["low"], pair["latency_ratio"]["high"]);
  EXPECT_TRUE(pair["latency_ratio"].contains("caveat"));
}

TEST_F(DiffCommand, RunPrintsRawValuesWhereTheyAreTooFew) {
  const CommandResult result = here.run();
  EXPECT_THAT(result, exits(0, "too few rows for a p95", "too few cases for an interval"));
  EXPECT_THAT(result.output, Not(HasSubstr("p95 ms")));
  for (const Json& row : read_rows(here.only_run())) {
    if (row["warmup"] == true) continue;
    EXPECT_THAT(result.output, HasSubstr(fmt::format(" {:.1f}", row["latency_ms"].get<double>())));
  }
  change_suite(R"({"report_by_case": true})");
  EXPECT_THAT(here.run(), exits(0, "invoice, constrained", "reported by case"));
}

}  // namespace
}  // namespace assay
