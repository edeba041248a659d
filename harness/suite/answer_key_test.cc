#include "harness/suite/answer_key.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "harness/base/errors.h"
#include "harness/suite/grade.h"
#include "harness/suite/suite_file.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

Suite suite_expecting(const std::string& expected, const std::string& grading,
                      const std::string& schema = "{}") {
  const TempFolder folder;
  return read_suite_file(folder.write(
      "s.json",
      fmt::format(R"({{"schema": {}, "grading": {}, "cases": [{{"context": "", "expected": {}}}]}})", schema,
                  grading, expected)));
}

bool is_right(const Suite& suite, const std::string& answer) {
  return Grader(suite).grade(suite.cases.front(), answer).answer_correct == true;
}

bool passes_for(const std::string& rule, const std::string& expected, const std::string& given) {
  return is_right(suite_expecting(R"({"x": )" + expected + "}", R"({"/x": )" + rule + "}"),
                  R"({"x": )" + given + "}");
}

// "right/given/expected" by path, and then the pointers that differ.
std::string credit_text(const Suite& suite, const Json& answer) {
  LeafDetails details;
  AnswerKey(suite).match(suite.cases.front(), answer, &details);
  std::string text;
  for (const auto& [path, counts] : details.by_path)
    text += fmt::format("{} {}/{}/{}; ", path, counts.right, counts.given, counts.expected);
  for (const LeafDifference& leaf : details.differences) text += leaf.pointer + " ";
  return text;
}

TEST(GradingRules, TextIgnoresCaseSpacingAndFormButNotLetters) {
  for (const char* same : {R"("CAFÉ  STRASSE ")", R"("cafe\u0301\u00a0straße")", R"("Ｃaféstraße")"})
    EXPECT_TRUE(passes_for(R"("text")", R"("Café Straße")", same)) << same;
  for (const char* other : {R"("Cafe Straße")", R"("Café Straße.")", "null"})
    EXPECT_FALSE(passes_for(R"("text")", R"("Café Straße")", other)) << other;
  EXPECT_FALSE(passes_for(R"("text")", R"("1")", "1"));
}

TEST(GradingRules, AToleranceIsAbsoluteAndIncludesItsEdge) {
  for (const char* near : {"1.01", "0.99", "1", R"("1.005")"})
    EXPECT_TRUE(passes_for(R"({"tolerance": 0.01})", "1.00", near)) << near;
  for (const char* far : {"1.0101", "true", R"("about 1")", "null"})
    EXPECT_FALSE(passes_for(R"({"tolerance": 0.01})", "1.00", far)) << far;
  EXPECT_FALSE(passes_for(R"({"tolerance": 0.01})", "1000", "1001"));
  EXPECT_FALSE(passes_for(R"({"tolerance": 0})", "9007199254740993", "9007199254740992"));
}

TEST(GradingRules, ADateIsADayAndAnAmbiguousOneIsNeverGuessed) {
  for (const char* same : {"2024-1-31", "20240131", "31.01.2024", "1/31/2024", "Wed, 31st Jan 2024",
                           "January 31, 2024", "2024-01-31T09:30:00Z"})
    EXPECT_TRUE(passes_for(R"("date")", R"("2024-01-31")", dump_compact(same))) << same;
  for (const char* other :
       {"2024-01-30", "31/01/24", "before 2024-01-31", "2023-13-31", "2024-01-31 10:00 to 2024-02-01", ""})
    EXPECT_FALSE(passes_for(R"("date")", R"("2024-01-31")", dump_compact(other))) << other;
  EXPECT_FALSE(passes_for(R"("date")", R"("2024-02-01")", R"("01/02/2024")"));
  EXPECT_TRUE(passes_for(R"({"date": "dmy"})", R"("2024-02-01")", R"("01/02/2024")"));
  EXPECT_FALSE(passes_for(R"({"date": "mdy"})", R"("2024-02-01")", R"("01/02/2024")"));
}

TEST(GradingRules, UnorderedPairsOneToOneAndNotGreedily) {
  EXPECT_TRUE(passes_for(R"("unordered")", "[1, 2, 2]", "[2, 1, 2]"));
  EXPECT_FALSE(passes_for(R"("unordered")", "[1, 2, 2]", "[2, 1, 1]"));
  EXPECT_FALSE(passes_for(R"("unordered")", "[[1, 2]]", "[[2, 1]]"));
  EXPECT_TRUE(passes_for(R"("unordered")", "[[], null, {}]", "[{}, [], null]"));
  EXPECT_TRUE(passes_for(R"(["unordered", {"tolerance": 1}])", "[1, 2]", "[2, 3]"));
}

TEST(GradingRules, HoldBelowTheirPointerUntilANearerOne) {
  const Suite suite =
      suite_expecting(R"({"a": {"b": "x", "c": "y", "d": 1}, "e": 2})",
                      R"({"/a/c": "exact", "/a/*": "text", "/a/d": "ignore", "/e": "ignore"})");
  EXPECT_TRUE(is_right(suite, R"({"a": {"b": "X", "c": "y"}})"));
  EXPECT_FALSE(is_right(suite, R"({"a": {"b": "X", "c": "Y"}})"));
  EXPECT_EQ(Grader(suite).grade(suite.cases.front(), "").field_count, 1);
  const Suite only_b =
      suite_expecting(R"({"a": {"b": 1, "c": 1}})", R"({"/a/*": "ignore", "/a/b": "exact"})");
  EXPECT_TRUE(is_right(only_b, R"({"a": {"b": 1}})"));
  EXPECT_FALSE(is_right(only_b, R"({"a": {"b": 2, "c": 1}})"));
}

TEST(GradingRules, OneThatCannotDoWhatWasMeantIsRefused) {
  const auto reading = [](const char* grading) {
    return [grading] { suite_expecting(R"({"total": 1, "day": "01/02/2024", "items": [1]})", grading); };
  };
  EXPECT_THAT(reading(R"({"/totl": "ignore"})"), throws<InputError>("did you mean \"/total\""));
  EXPECT_THAT(reading(R"({"total": "ignore"})"), throws<InputError>("starts with a slash"));
  EXPECT_THAT(reading(R"({"/total": "txt"})"), throws<InputError>("did you mean \"text\""));
  EXPECT_THAT(reading(R"({"/total": {"tolerance": -1}})"), throws<InputError>("from 0"));
  EXPECT_THAT(reading(R"({"/total": "unordered"})"), throws<InputError>("is for a list"));
  EXPECT_THAT(reading(R"({"/day": {"tolerance": 1}})"), throws<InputError>("applies to none"));
  EXPECT_THAT(reading(R"({"/day": "date"})"), throws<InputError>("could be two days"));
  EXPECT_THAT(reading(R"({"": "date"})"), throws<InputError>("could be two days"));
  EXPECT_THAT(reading(R"({"/items": "unordered", "/items/0": "ignore"})"), throws<InputError>("write *"));
  EXPECT_THAT(reading(R"({"/items": "ignore", "/items/0": "exact"})"), throws<InputError>("ignored whole"));
}

TEST(GradingRules, AreStoredAndChangeTheQuestions) {
  const Suite suite = suite_expecting(R"({"x": "a"})", R"({"/x": "text"})");
  EXPECT_TRUE(is_right(read_inlined_suite(suite_to_json(suite), "copy"), R"({"x": "A"})"));
  EXPECT_NE(questions_sha256(suite), questions_sha256(suite_expecting(R"({"x": "a"})", "{}")));
}

constexpr const char* kPydanticOrder = R"({"type": "object", "required": ["id"],
  "properties": {"id": {"type": "integer"}, "currency": {"type": "string", "default": "EUR"},
                 "note": {"type": "string"},
                 "pet": {"anyOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}, {"type": "null"}], "default": null}},
  "$defs": {"Cat": {"type": "object", "properties": {"kind": {"const": "cat"}, "lives": {"default": 9}}, "required": ["kind"]},
            "Dog": {"type": "object", "properties": {"kind": {"const": "dog"}, "lives": {"default": 1}}, "required": ["kind"]}}})";

TEST(OmittedProperty, IsItsDefaultOrNullAtAnyDepthOnEitherSide) {
  const Suite suite = suite_expecting(R"({"id": 1, "currency": "EUR", "note": null, "pet": {"kind": "dog"}})",
                                      "{}", kPydanticOrder);
  EXPECT_TRUE(is_right(suite, R"({"id": 1, "pet": {"kind": "dog"}})"));
  EXPECT_TRUE(is_right(suite, R"({"pet": {"kind": "dog", "lives": 1}, "id": 1})"));
  EXPECT_FALSE(is_right(suite, R"({"id": 1, "pet": {"kind": "dog", "lives": 9}})"));
  EXPECT_FALSE(is_right(suite, R"({"id": 1, "pet": {"kind": "dog"}, "currency": null})"));
  EXPECT_FALSE(is_right(suite_expecting(R"({"id": null})", "{}", kPydanticOrder), "{}"));
  EXPECT_FALSE(is_right(suite_expecting(R"({"note": null})", "{}", kPydanticOrder), "[]"));
}

TEST(OmittedProperty, AnAnswerThatFitsNoBranchGetsTheDefaultsOfTheNearest) {
  const Suite suite = suite_expecting(R"({"pet": {"kind": "dog"}})", "{}", kPydanticOrder);
  EXPECT_EQ(credit_text(suite, Json::parse(R"({"pet": {"kind": "dog", "fur": 1}})")),
            "/pet/fur 0/1/0; /pet/kind 1/1/1; /pet/lives 1/1/1; /pet/fur ");
}

TEST(OmittedProperty, AListWithoutADefaultIsEmpty) {
  const char* schema = R"({"properties": {"tags": {"type": "array"}}})";
  for (const char* expected : {R"({"tags": []})", R"({"tags": null})"}) {
    for (const char* answer : {"{}", R"({"tags": []})"})
      EXPECT_TRUE(is_right(suite_expecting(expected, "{}", schema), answer)) << expected << answer;
  }
}

TEST(OmittedProperty, ADefaultThatHoldsItselfEnds) {
  const char* tree =
      R"({"properties": {"left": {"$ref": "#", "default": {}}, "right": {"$ref": "#", "default": {}}}})";
  EXPECT_TRUE(is_right(suite_expecting(R"({"left": {}})", "{}", tree), R"({"left": {}})"));
}

TEST(AnswerKey, AVersion1RunKeepsItsOwnRules) {
  Suite suite = suite_expecting(R"({"n": 4, "note": null})", "{}",
                                R"({"$schema": "http://json-schema.org/draft-07/schema#",
      "properties": {"n": {"$ref": "#/definitions/n", "maximum": 3}, "note": {}}, "definitions": {"n": {}}})");
  EXPECT_EQ(Grader(suite).grade(suite.cases.front(), R"({"n": 4})"), (Grade{true, true, 2, 2, true, true}));
  suite.is_graded_as_version_1 = true;
  EXPECT_EQ(Grader(suite).grade(suite.cases.front(), R"({"n": 4})"),
            (Grade{true, false, 1, 2, false, false}));
}

TEST(Leaves, NothingEarnsNothingAndAnotherShapeIsAllWrong) {
  const Suite suite = suite_expecting(R"({"a": null, "b": [], "c": {"d": 1}, "e": 2, "f": null})", "{}");
  EXPECT_EQ(
      credit_text(suite, Json::parse(R"({"a": null, "b": [], "c": 1, "e": [2], "f": false, "ungraded": 1})")),
      "/c 0/1/0; /c/d 0/0/1; /e 0/0/1; /e/* 0/1/0; /f 0/1/0; /c/d /c /e /e/0 /f ");
}

TEST(Leaves, NoFigureDependsOnTheOrderOfAnUnorderedList) {
  const Suite suite = suite_expecting(R"({"items": [{"n": "pen", "q": 1}, {"n": "ink", "q": 2}]})",
                                      R"({"/items": "unordered"})");
  // The first two are equally good partners for the pen.
  const Json items = Json::parse(R"([{"n": "pen", "q": 7}, {"q": 1, "n": "cap"}, {"n": "ink", "q": 2}])");
  std::array<std::size_t, 3> order = {0, 1, 2};
  for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
    const Json answer = {{"items", Json::array({items[order[0]], items[order[1]], items[order[2]]})}};
    EXPECT_EQ(AnswerKey(suite).in_own_order("items", answer["items"]),
              AnswerKey(suite).in_own_order("items", items));
    EXPECT_EQ(credit_text(suite, answer),
              "/items/*/n 1/3/2; /items/*/q 2/3/2; /items/0/n /items/-/n /items/-/q ");
  }
}

}  // namespace
}  // namespace assay
