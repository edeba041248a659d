// `decide` on many texts: --input and --lines.
#include <csignal>

#include "harness/base/strings.h"
#include "tests/csv_rows.h"
#include "tests/pool_workspace.h"
#include "tests/shell.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DecideMany : public PoolTest {
 protected:
  DecideMany() { write_suite(); }

  static Words label(const std::string& input, const std::string& method = "words") {
    return fake(
        {"decide", "--suite", "own.json", "--method", method, "--input", input, "--out", "answers.csv"});
  }

  std::string answers() const { return read_file(here / "answers.csv"); }

  Words column(const char* heading) const {
    Words cells;
    for (const CsvRow& row : csv_rows(answers())) cells.push_back(row.at(heading));
    return cells;
  }
};

TEST_F(DecideMany, KeepsTheInputsOrderAndColumnsInAnyFormat) {
  here.write("new.csv", "id;text;topic\r\n7;A courier lost it;x\r\n3;;y\r\n5;Refund me, now;z\r\n");
  here.write("new.jsonl", R"({"id": 7, "text": "A courier lost it", "topic": "x"}
                             {"id": 3, "text": "", "topic": "y"}
                             {"id": 5, "text": "Refund me, now", "topic": "z"})");
  for (const char* input : {"new.csv", "new.jsonl"}) {
    fs::remove(here / "answers.csv");
    ASSERT_THAT(here.assay(label(input)), exits(0, "3 rows, 1 without a text"));
    EXPECT_THAT(answers(), testing::StartsWith("id,text,topic_input,topic,topic_confidence\n"));
    EXPECT_THAT(column("id"), ElementsAre("7", "3", "5"));
    EXPECT_THAT(column("topic"), ElementsAre("shipping", "", "billing"));
  }
  const std::string before = answers();
  EXPECT_THAT(here.assay(label("new.csv")), exits(2, "answers.csv"));
  EXPECT_EQ(answers(), before);
}

TEST_F(DecideMany, NoTextIsTakenForAHeadingOrCutAtAComma) {
  for (const char* bare : {"hi\nRefund me\n", "Refund me\nHello, a refund\nWell, no courier\n"}) {
    here.write("new.txt", bare);
    EXPECT_THAT(here.assay(label("new.txt")), exits(2, "--no-header"));
  }
  EXPECT_THAT(here.assay(label("new.txt") + Words{"--no-header"}), exits(2, "row 2", "cut"));
  here.write("new.csv", "text\nRefund me\nHello, a refund\nWell, no courier\n");
  EXPECT_THAT(here.assay(label("new.csv")), exits(2, "row 3"));
  here.write("new.csv", "Monday's tickets\n\ntext\nRefund me\n");
  ASSERT_THAT(here.assay(label("new.csv")), exits(0));
  EXPECT_THAT(column("text"), ElementsAre("Refund me"));
}

TEST_F(DecideMany, NoTextBecomesAFormula) {
  here.write("new.jsonl", R"x({"text": "=1+1", "@note": "\t=2"}
                              {"text": "a;+3\n-A1", "@note": "-4.5"})x");
  ASSERT_THAT(here.assay(label("new.jsonl")), exits(0));
  EXPECT_THAT(answers(), testing::AllOf(HasSubstr("text,'@note,"), HasSubstr("\n'=1+1,'"),
                                        HasSubstr("\n\"a;'+3\n'-A1\",-4.5,")));
}

// The fake runner's scores of -1, -2 and -3 give the first value 1 / (1 + 1/e + 1/e^2).
TEST_F(DecideMany, UnsureAnswersAreLeftEmptyAndKeepTheirConfidence) {
  here.write("new.csv", "text\nRefund me now\n");
  for (const auto& [least, topic] : {std::pair("0.66", "billing"), std::pair("0.67", "")}) {
    fs::remove(here / "answers.csv");
    ASSERT_THAT(here.assay(label("new.csv", "constrained") + Words{"--min-confidence", least}), exits(0));
    EXPECT_EQ(answers(), fmt::format("text,topic,topic_confidence\nRefund me now,{},0.665241\n", topic));
  }
  EXPECT_THAT(here.assay(label("new.csv", "grammar") + Words{"--min-confidence", "0.5"}),
              exits(2, "gives no confidence"));
}

TEST_F(DecideMany, AGeneratedAnswerIsWrittenOnlyIfItFitsTheSchema) {
  here.write("new.csv", "text\nRefund me now\n");
  ASSERT_THAT(here.assay(label("new.csv", "baseline")), exits(0, "1 with no valid answer"));
  EXPECT_THAT(column("topic"), ElementsAre(""));
  fs::remove(here / "answers.csv");
  here.script({{"tokens", here.tokens_for("  \"topic\": \"other\"\n}")}});
  ASSERT_THAT(here.assay(label("new.csv", "baseline")), exits(0));
  EXPECT_THAT(answers(), testing::EndsWith("\nRefund me now,other,\n"));
}

TEST_F(DecideMany, AKilledJobKeepsItsRowsAndGoesOnAfterThem) {
  here.write("new.csv", "text\n\"The first,\nin two lines\"\nThe second\nThe third\nThe fourth\n");
  here.script({{"fault", "hang"}, {"fault_on", {2}}});
  const auto process = here.start_assay(label("new.csv", "constrained"));
  here.wait_for_requests(3);
  ::kill(process->id(), SIGKILL);
  process->stop(Seconds(10));
  const std::string finished = answers();
  EXPECT_THAT(finished, testing::EndsWith("\nThe second,billing,0.665241\n"));
  here.write("answers.csv", finished + "The thi");

  EXPECT_THAT(here.assay(label("new.csv", "words")), exits(2, "unfinished answers of another"));
  EXPECT_THAT(here.assay(label("new.csv", "constrained")), exits(0, "4 rows, 2 kept from before"));
  EXPECT_EQ(answers(), finished + "The third,billing,0.665241\nThe fourth,billing,0.665241\n");
  EXPECT_EQ(here.request_log().size(), 5);
}

TEST_F(DecideMany, AnotherPipedRouteDoesNotContinueAJob) {
  here.write("new.csv", "text\nThe first\nThe second\n");
  here.script({{"fault", "die"}, {"fault_on", {1}}});
  const auto through_a_pipe = [&] {
    return in_shell(here, R"(cat route.json | "$@")",
                    {"decide", "--suite", "own.json", "--input", "new.csv", "--out", "answers.csv", "--model",
                     "model", "--route", "/dev/stdin"});
  };
  ASSERT_THAT(through_a_pipe(), exits(3));
  here.write("route.json", replace_all(read_file(here / "route.json"), R"("fake")", R"("other")"));
  EXPECT_THAT(through_a_pipe(), exits(2, "unfinished answers of another"));
}

TEST_F(DecideMany, LinesStayInStepWithOneRunner) {
  const CommandResult result = in_shell(here, R"(printf 'one\r\n\n{"text": "a\\nb"}\ncaf\351\nlast' | "$@")",
                                        fake({"decide", "--suite", "own.json", "--lines"}));
  ASSERT_THAT(result, exits(0));
  std::vector<Json> replies;
  for (const std::string_view line : split(trim(result.output), '\n')) replies.push_back(Json::parse(line));
  ASSERT_EQ(replies.size(), 5);
  const std::vector<int> log = here.request_log();
  EXPECT_THAT(log, ElementsAre(log.at(0), log.at(0), log.at(0)));
  EXPECT_EQ(replies[1].at("error"), "the text is empty");
  EXPECT_THAT(replies[3].at("error").get<std::string>(), HasSubstr("UTF-8"));
  EXPECT_EQ(replies[4].at("answer").at("topic"), "billing");
  EXPECT_EQ(replies[2].at("input_sha256"),
            json(fake({"decide", "--suite", "own.json", "a\nb"})).at("input_sha256"));
}

TEST_F(DecideMany, ALineIsAnsweredBeforeTheNextComes) {
  const auto process = here.start_assay({"decide", "--suite", "own.json", "--method", "words", "--lines"});
  for (const auto& [text, topic] :
       {std::pair("Refund me\n", "billing"), std::pair("No courier\n", "shipping")}) {
    std::string reply;
    process->write(text, Seconds(60));
    ASSERT_EQ(process->read_line(reply, Seconds(60)), ChildProcess::Wait::kReady);
    EXPECT_EQ(Json::parse(reply).at("answer").at("topic"), topic);
  }
}

TEST_F(DecideMany, ANewTextGetsTheNearestExamplesThatACaseWould) {
  write_suite({{"nearest_examples", 2}, {"methods", Words{"constrained"}}});
  const Json row = read_rows(run({"--limit", "1"})).at(0);
  const Json decision = json(fake({"decide", "--suite", "own.json", "Refund the charge for my kettle"}));
  EXPECT_EQ(decision.at("input_sha256"), row.at("input_sha256"));
}

}  // namespace
}  // namespace assay
