#include "harness/analysis/comparison.h"

#include <gmock/gmock.h>

#include <array>

#include "harness/analysis/comparison_gate.h"
#include "harness/analysis/runs_in_memory_test.h"
#include "harness/base/errors.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;
using testing::SizeIs;

RunComparison both(const Run& a, const Run& b, const ComparisonOptions& options = {}) {
  return compare_pair({"a", &a}, {"b", &b}, options);
}

MethodComparison only_method(const Run& a, const Run& b, const ComparisonOptions& options = {}) {
  return both(a, b, options).methods.at(0);
}

std::vector<std::string> gate_failures(const Run& a, const Run& b, const Requirements& required) {
  return check_requirements(std::array{both(a, b)}, required);
}

void score_x(Row& row, double one, double two) {
  row.tokens.reset();
  row.scores = {{"x", {{Json(1), one}, {Json(2), two}, {Json(3), -50}}}, {"y", {{Json(true), -1}}}};
}

TEST(Comparison, EqualScoresDoNotHideChangedAnswers) {
  const auto result =
      only_method(run_answering({kRight, kWrong, kWrong, kRight, kRight}),
                  run_answering({kWrong, kRight, kOtherWrong, R"({"y":true,"x":1.0})", kRight}));
  EXPECT_EQ(result.counts.correct_a, result.counts.correct_b);
  EXPECT_EQ(result.counts.correct_to_wrong, 1);
  EXPECT_EQ(result.counts.wrong_to_correct, 1);
  EXPECT_EQ(result.counts.answer_changed, 3);
  EXPECT_EQ(result.counts.token_equal, 1);
  ASSERT_THAT(result.changes, SizeIs(4));
  EXPECT_EQ(result.changes[0].first_difference, 6);
  EXPECT_FALSE(result.changes[3].answer_changed);
  ASSERT_THAT(result.fields, SizeIs(2));
  EXPECT_EQ(result.fields[0].changed, 3);
  EXPECT_EQ(result.fields[1].correct_to_wrong, 1);
  ASSERT_THAT(result.tags, SizeIs(2));
  EXPECT_EQ(result.tags[0].counts.cases, 3);
  EXPECT_EQ(result.tags[1].counts.wrong_to_correct, 1);
}

TEST(Comparison, BrokenAnswersAreComparedAsText) {
  EXPECT_EQ(only_method(run_answering({"{oh", "{oh", "7"}), run_answering({"{oh", "{no", "[7]"}))
                .counts.answer_changed,
            2);
}

TEST(Comparison, IdsDecideUnlessTheyAreAbsentOrFromAnotherTokenizer) {
  const auto a = run_answering({kRight});
  auto b = a;
  b.rows[0].tokens = TokenIds{1};
  EXPECT_EQ(only_method(a, b).counts.token_equal, 0);
  b.record.model.tokenizer_sha256 = "other";
  EXPECT_EQ(only_method(a, b).counts.token_equal, 1);
  b = a;
  b.rows[0].tokens.reset();
  EXPECT_EQ(only_method(a, b).counts.token_equal, 1);
}

TEST(Comparison, CountsAreOfTheFirstRepeatAndLaterOnesThatDisagreeAreListed) {
  const auto a = run_answering({kRight, kRight}, 3);
  auto b = a;
  b.rows[5] = run_answering({kRight, kWrong}, 3).rows[5];
  fail_row(b.rows[2]);
  const auto result = only_method(a, b);
  EXPECT_THAT(result.changes, IsEmpty());
  EXPECT_THAT(result.unstable_a, IsEmpty());
  ASSERT_THAT(result.unstable_b, SizeIs(1));
  EXPECT_EQ(result.unstable_b[0].case_id, "1");
  EXPECT_THAT(result.unstable_b[0].repeats, ElementsAre(2));
  EXPECT_TRUE(result.unstable_b[0].answer_changed);
}

TEST(Comparison, AMarginIsFragileByItsOwnRunsDtype) {
  auto a = run_answering({kRight, kRight, kRight});
  auto b = run_answering({kWrong, kRight, kRight});
  b.record.settings.dtype = "float16";
  score_x(a.rows[0], -1, -1.25);
  score_x(b.rows[0], -1.125, -1);
  score_x(a.rows[1], -1, -1.125);
  score_x(b.rows[1], -1, -1.25);
  score_x(a.rows[2], -1, -1.001);
  score_x(b.rows[2], -1, -2);
  const auto result = only_method(a, b);
  const FieldFlip& flip = result.changes.at(0).fields.at(0);
  EXPECT_EQ(flip.a.margin, 0.25);
  EXPECT_EQ(flip.b.margin, 0.125);
  EXPECT_TRUE(flip.fragile);
  ASSERT_THAT(result.fragile, SizeIs(2));
  EXPECT_TRUE(result.fragile[0].flipped);
  EXPECT_EQ(result.fragile[1].case_id, "2");
  EXPECT_FALSE(result.fragile[1].flipped);
}

TEST(Comparison, AnotherInputHashIsRefusedWithTheSameTokenizerAndTemplate) {
  const auto a = run_answering({kRight, kRight});
  auto b = a;
  b.rows[1].input_sha256 = "other";
  EXPECT_THAT(both(a, b).refusal, Optional(HasSubstr("1 of 2 shared cases, first in \"1\"")));
  EXPECT_THAT(both(a, b).methods, IsEmpty());
  b.record.model.template_sha256 = "other";
  EXPECT_THAT(both(a, b).notes, Contains(HasSubstr("their prompts are not the same")));
  EXPECT_EQ(only_method(a, b).counts.cases, 2);
}

TEST(Comparison, WithoutInputHashesCasesPairByWhatTheyAsk) {
  const auto a = run_answering({kRight, kWrong, kRight, kRight});
  auto b = run_answering({kWrong, kRight, kRight, kRight});
  std::swap(b.suite.cases[0].context, b.suite.cases[1].context);
  b.suite.cases[2].schema = std::make_shared<const Json>(Json::object());
  b.suite.cases[3].expected["x"] = 5;
  for (Row& row : b.rows) row.input_sha256.reset();
  const RunComparison result = both(a, b);
  EXPECT_TRUE(result.paired_by_content);
  EXPECT_EQ(result.only_in_a, 1);
  EXPECT_EQ(result.prompt_differences, std::vector<std::string>{"schema"});
  EXPECT_EQ(result.methods.at(0).counts.token_equal, 3);
}

TEST(Comparison, AnotherInstructionIsNamedWhereNoHashShowsIt) {
  auto a = run_answering({kRight});
  a.rows[0].input_sha256.reset();
  auto b = a;
  EXPECT_THAT(both(a, b).notes, testing::Not(Contains(HasSubstr("differ in their instruction"))));
  b.suite.instruction = "Answer.";
  EXPECT_THAT(both(a, b).notes, Contains(HasSubstr("differ in their instruction")));
}

TEST(Comparison, ACorrectedLabelIsNotAChangedAnswer) {
  const auto a = run_answering({kRight, kWrong});
  auto b = a;
  b.suite.cases[1].expected["x"] = 2;
  b.rows[1].grade.answer_correct = true;
  EXPECT_EQ(only_method(a, b).counts.wrong_to_correct, 0);
  EXPECT_THAT(both(a, b).notes, Contains(HasSubstr("another expected answer")));
}

TEST(Comparison, TheRatioIsBOverAAndNullForUnlikeTiming) {
  const auto a = run_answering(std::vector<std::string>(6, kRight));
  auto b = a;
  for (Row& row : b.rows) *row.latency_ms *= 2;
  EXPECT_EQ(only_method(a, b).latency.figure.value, 2);
  b.record.settings.concurrency = 4;
  EXPECT_FALSE(only_method(a, b).latency.figure.value);
  EXPECT_THAT(only_method(a, b).latency.figure.reason, HasSubstr("concurrency"));
  b = a;
  b.record.route.timed_by = "client";
  EXPECT_FALSE(only_method(a, b).latency.figure.value);
  EXPECT_THAT(only_method(a, b).latency.figure.reason, HasSubstr("client"));
}

TEST(Comparison, HolmSpansAllPairsOfRuns) {
  const auto right = run_answering(std::vector<std::string>(6, kRight));
  const auto wrong = run_answering(std::vector<std::string>(6, kWrong));
  const auto all = compare_runs(std::vector<NamedRun>{{"1", &right}, {"2", &wrong}, {"3", &right}});
  ASSERT_THAT(all, SizeIs(3));
  EXPECT_DOUBLE_EQ(all[0].methods.at(0).holm_p.value(), 3 * 2.0 / 64);
  EXPECT_EQ(all[1].methods.at(0).holm_p, 1);
}

TEST(Comparison, GradesThatWereChangedInMemoryAreTheOnesCompared) {
  const auto a = run_answering({kRight});
  auto b = run_answering({std::string(kRight) + " Done."});
  b.rows[0].grade.answer_correct = true;
  const auto lenient = [](const Case& /*item*/, std::string_view text) {
    return try_parse_json(text.substr(0, text.find('}') + 1));
  };
  const PairedCounts counts = only_method(a, b, {.read_answer = lenient}).counts;
  EXPECT_EQ(counts.correct_to_wrong + counts.answer_changed + counts.token_equal, 0);
}

TEST(Comparison, AMalformedPairOfMethodsIsBadInput) {
  const auto run = run_answering({kRight});
  for (const char* entry : {"a:", ":b", "a:b:c"}) {
    EXPECT_THAT([&] { both(run, run, {.methods = {entry}}); }, throws<InputError>(entry));
  }
}

TEST(Gate, FailedOrMissingRowsAreNotTheSame) {
  auto a = run_answering({kRight, kRight});
  auto b = a;
  EXPECT_THAT(gate_failures(a, b, {true, true}), IsEmpty());
  b.rows.pop_back();
  EXPECT_THAT(gate_failures(a, b, {true, true}), ElementsAre(HasSubstr("never measured in 1 of 2")));
  b.rows.clear();
  EXPECT_THAT(gate_failures(a, b, {true, true}), ElementsAre(HasSubstr("no case was measured")));
  fail_row(a.rows[0]);
  EXPECT_THAT(gate_failures(a, a, {true, true}), ElementsAre(HasSubstr("a request failed in 1 of 2")));
  EXPECT_THAT(check_requirements({}, {true, true}), SizeIs(1));
}

TEST(Gate, ALaterRepeatCountsAsTheFirstDoes) {
  const auto a = run_answering({kRight, kRight}, 3);
  auto b = a;
  b.rows[5].tokens = TokenIds{1};
  EXPECT_THAT(gate_failures(a, b, {.same_answers = true}), IsEmpty());
  EXPECT_THAT(gate_failures(b, a, {.same_tokens = true}), ElementsAre(HasSubstr("other tokens in 1 of 2")));
  fail_row(b.rows[5]);
  EXPECT_THAT(gate_failures(a, b, {.same_answers = true}), ElementsAre(HasSubstr("a later repeat failed")));
  b.rows.pop_back();
  b.sealed = false;
  EXPECT_THAT(gate_failures(a, b, {.same_answers = true}), ElementsAre(HasSubstr("unfinished")));
}

TEST(Comparison, OneProcessorNameDoesNotMakeOneMachine) {
  auto a = run_answering({kRight});
  a.record.runner.emplace();
  a.record.settings.device = "cpu";
  a.record.hardware = {.cpu = "EPYC", .instruction_sets = {"avx2"}, .usable_cores = 2, .gpus = {{"H100"}}};
  const auto is_marked = [&](const auto& change) {
    auto b = a;
    change(b.record);
    return only_method(a, b).latency.figure.caveats.has(Caveat::kOtherHardware);
  };
  EXPECT_TRUE(is_marked([](RunRecord& record) { record.hardware.instruction_sets.emplace_back("avx512f"); }));
  EXPECT_TRUE(is_marked([](RunRecord& record) { record.hardware.usable_cores = 8; }));
  EXPECT_TRUE(is_marked([](RunRecord& record) { record.settings.device = "cuda:0"; }));
  EXPECT_TRUE(
      is_marked([](RunRecord& record) { record.route.definition = {{"url", "http://gpu7.example:80"}}; }));
  EXPECT_FALSE(
      is_marked([](RunRecord& record) { record.route.definition = {{"url", "http://localhost:80"}}; }));
  EXPECT_FALSE(is_marked([](RunRecord& record) { record.hardware.gpus.clear(); })) << "neither used it";
  EXPECT_FALSE(is_marked([](RunRecord& record) { record.hardware.system = "Linux 9"; }));
}

}  // namespace
}  // namespace assay
