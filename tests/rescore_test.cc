// `assay rescore`, `assay diff --lenient`, and what `assay run` says of them, on the fake runner.
#include "harness/provenance/sha256.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kBoth = "fence,integer-as-string";

class Rescore : public testing::Test {
 protected:
  void ask(const char* cases) const {
    Json suite = Json::parse(R"({"methods": ["baseline"], "prefill": "", "warmups": 1, "repeats": 2,
      "schema": {"type": "object", "properties": {"answer": {"type": "string"}}}})");
    suite["cases"] = Json::parse(cases);
    here.write_json("suite.json", suite);
  }

  void ask_for_42() const {
    ask(R"([{"id": "sum", "context": "40 + 2", "expected": {"answer": "42"}},
            {"id": "other", "context": "1 + 1", "expected": {"answer": "2"}}, {"context": "ungraded"}])");
  }

  void answer(std::string_view text) const { here.script({{"tokens", here.tokens_for(text)}}); }

  std::string run_answering(std::string_view text) const {
    answer(text);
    return here.finished_run();
  }

  Json json_of(const Words& arguments) const {
    const CommandResult result = here.assay(arguments + Words{"--json"});
    EXPECT_THAT(result, exits(0));
    return Json::parse(result.output);
  }

  Workspace here;
};

TEST_F(Rescore, EachRuleForgivesItsOwnFaultAndNoOther) {
  struct Answer {
    const char* text;
    Json expected;
    std::vector<int> correct;  // by fence, by integer-as-string, by both
  };
  const std::vector<Answer> answers = {
      {"```json\n{\"a\": \"7\"}\n```", "7", {1, 0, 1}},
      {" ```\r\n{\"a\": \"7\"}\r\n```\n", "7", {1, 0, 1}},
      {"```json\n{\"a\": 7}\n```", "7", {0, 0, 1}},
      {"```python\n{\"a\": \"7\"}\n```", "7", {0, 0, 0}},
      {"```json\n{\"a\": \"7\"}", "7", {0, 0, 0}},
      {"```\n```json\n{\"a\": \"7\"}\n```\n```", "7", {0, 0, 0}},
      {"Sure:\n```json\n{\"a\": \"7\"}\n```", "7", {0, 0, 0}},
      {"```json\n{\"a\": \"7\"}\n```\nDone.", "7", {0, 0, 0}},
      {"```json\n{\"a\": \"7\", \"a\": \"7\"}\n```", "7", {0, 0, 0}},
      {"```", "7", {0, 0, 0}},
      {R"({"b": "\"1\\", "a": -7})", "-7", {0, 1, 1}},
      {R"({"a": 123456789012345678901234567890})", "123456789012345678901234567890", {0, 1, 1}},
      {R"({"a": [1, {"b": 2}]})", Json::parse(R"([1, {"b": "2"}])"), {0, 1, 1}},
      {R"({"a": 1.0})", "1", {0, 0, 0}},
      {R"({"a": 1.0})", "1.0", {0, 0, 0}},
      {R"({"a": 1e2})", "100", {0, 0, 0}},
      {R"({"a": -0})", "0", {0, 0, 0}},
      {R"({"a": 7})", "007", {0, 0, 0}},
      {R"({"a": 007})", "007", {0, 0, 0}},
      {R"({"a": true})", "true", {0, 0, 0}},
      {R"({"a": true})", "1", {0, 0, 0}},
      {R"({"a": "7"})", 7, {0, 0, 0}},
      {"```\n{\"a\": 7}\n```", 7, {1, 0, 1}},
  };
  Json cases = Json::array();
  for (const Answer& item : answers)
    cases.push_back({{"context", "?"}, {"expected", {{"a", item.expected}}}});
  ask(cases.dump().c_str());
  // The fake runner gives one answer for all, so each case's own is put into its rows.
  const fs::path run = run_answering("no");
  std::string rows;
  for (Json& row : read_rows(run)) {
    row["text"] = answers.at(std::stoul(row["case"].get<std::string>()) - 1).text;
    rows += row.dump() + '\n';
  }
  write_file_atomically(run / "rows.jsonl", rows);

  const Words rules = {"fence", "integer-as-string", kBoth};
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    Words due;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (answers[i].correct[rule] == 1) due.push_back(std::to_string(i + 1));
    }
    EXPECT_EQ(json_of({"rescore", run, "--lenient", rules[rule]})["correct_only_leniently"]["baseline"],
              Json(due))
        << rules[rule];
  }
}

TEST_F(Rescore, IsLabelledRepeatsItselfAndChangesNothing) {
  ask_for_42();
  const std::string run = run_answering("```json\n{\"answer\": 42}\n```");
  const auto files = [&] {
    FileDigests digests;
    for (const auto& entry : fs::recursive_directory_iterator(here.path())) {
      if (entry.is_regular_file()) digests[entry.path()] = digest_file(entry.path());
    }
    return digests;
  };
  const FileDigests before = files();
  const Json json = json_of({"rescore", run, "--lenient", kBoth});
  EXPECT_EQ(json["methods"].dump(), R"({"baseline":{"primary_correct":0,"lenient_correct":1,"cases":2}})");
  EXPECT_EQ(json["diagnostic"], true);
  const CommandResult text = here.assay({"rescore", run, "--lenient", kBoth});
  EXPECT_THAT(text, exits(0, "diagnostic", "primary correct", "lenient correct", "only leniently: sum"));
  EXPECT_EQ(here.assay({"rescore", "latest", "--lenient", "integer-as-string,fence"}).output, text.output);
  EXPECT_EQ(files(), before) << "the runner's log of requests is among them";
  EXPECT_THAT(here.assay({"rescore", run}), exits(2, "--lenient fence"));
  EXPECT_THAT(here.assay({"rescore", run, "--lenient", "fences"}), exits(2, "did you mean \"fence\""));
}

TEST_F(Rescore, RunPointsItOutOnlyWhereItWouldCountMore) {
  ask_for_42();
  answer("```json\n{\"answer\": \"42\"}\n```");
  EXPECT_THAT(here.run(), exits(0, "0 of 2 answers correct, and 1 if", "assay rescore ", kBoth));
  const CommandResult result = here.run({"--json"});
  EXPECT_THAT(result.error_output, HasSubstr("assay rescore "));
  EXPECT_THAT(result.output, Not(HasSubstr("--lenient")));
  for (const char* text : {R"({"answer": "42"})", "```json\n{\"answer\": \"41\"}\n```"}) {
    answer(text);
    EXPECT_THAT(here.run().output, Not(HasSubstr("assay rescore")));
  }
}

TEST_F(Rescore, ALenientDiffShowsWhatTheZerosHideAndIgnoresTheWrapping) {
  ask_for_42();
  const std::string right = run_answering("```json\n{\"answer\": 42}\n```");
  const std::string wrong = run_answering("```json\n{\"answer\": 41}\n```");
  const std::string plain = run_answering(R"({"answer": "42"})");
  const Json strict = json_of({"diff", right, wrong});
  EXPECT_EQ(strict["pairs"][0]["correct_to_wrong"], 0);
  EXPECT_FALSE(strict.contains("diagnostic"));

  const Json lenient = json_of({"diff", right, wrong, plain, "--lenient", kBoth});
  EXPECT_EQ(lenient["diagnostic"], true);
  EXPECT_EQ(lenient["pairs"][0]["correct_to_wrong"], 1);
  EXPECT_EQ(lenient["pairs"][0]["answer_changed"], 3);
  for (const char* count : {"wrong_to_correct", "answer_changed", "token_equal"}) {
    EXPECT_EQ(lenient["pairs"][1][count], 0) << count;
  }
  EXPECT_THAT(here.assay({"diff", right, plain, "--lenient", kBoth, "--require", "answers"}),
              exits(0, "diagnostic: lenient grading (fence, integer-as-string)"));
  EXPECT_THAT(here.assay({"diff", right, plain, "--lenient", "fence", "--require", "answers"}), exits(1));
}

}  // namespace
}  // namespace assay
