#include "harness/suite/grade.h"

#include <gtest/gtest.h>

#include "harness/suite/suite_file.h"

namespace assay {
namespace {

Grade grade(std::string_view text, const char* expected = R"({"count": 1, "urgent": true})") {
  Json json = Json::parse(R"({"name": "x", "cases": [{"context": ""}], "schema": {"type": "object",
    "properties": {"count": {"type": "integer"}, "urgent": {"type": "boolean"}},
    "required": ["count", "urgent"], "additionalProperties": false}})");
  json["cases"][0]["expected"] = Json::parse(expected);
  const Suite suite = read_inlined_suite(json, "suite");
  return Grader(suite).grade(suite.cases[0], text);
}

TEST(Grade, OneAndOnePointZeroAreTheSameNumber) {
  EXPECT_EQ(grade(" {\"urgent\": true, \"count\": 1.0}\n"), (Grade{true, true, 2, 2, true, true}));
}

TEST(Grade, FencesProseDuplicateKeysAndNanAreBadSyntax) {
  for (const char* text :
       {"```json\n{\"count\": 1, \"urgent\": true}\n```", R"({"count": 1, "urgent": true} Done.)",
        R"({"count": 1, "count": 1, "urgent": true})", R"({"count": NaN, "urgent": true})", ""}) {
    EXPECT_EQ(grade(text), (Grade{false, false, 0, 2, false, false})) << text;
  }
}

TEST(Grade, AValueOfAnotherTypeIsWrong) {
  EXPECT_EQ(grade(R"({"count": "1", "urgent": 1})"), (Grade{true, false, 0, 2, false, false}));
  EXPECT_EQ(grade("[1, true]"), (Grade{true, false, 0, 2, false, false}));
}

TEST(Grade, AnExtraFieldIsACorrectAnswerButNoExactMatch) {
  EXPECT_EQ(grade(R"({"count": 1, "urgent": true, "why": ""})"), (Grade{true, false, 2, 2, true, false}));
}

TEST(Grade, OnlyExpectedFieldsCount) {
  EXPECT_EQ(grade(R"({"count": 5, "urgent": true})", R"({"urgent": true})"),
            (Grade{true, true, 1, 1, true, true}));
  EXPECT_EQ(grade(R"({"count": 5, "urgent": true})", "{}"),
            (Grade{true, true, 0, 0, std::nullopt, std::nullopt}));
}

TEST(Grade, AMissingFieldIsNotNull) { EXPECT_EQ(grade("{}", R"({"count": null})").correct_fields, 0); }

}  // namespace
}  // namespace assay
