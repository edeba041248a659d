#include "harness/base/json.h"

#include <gmock/gmock.h>

#include <string>

#include "harness/base/errors.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using namespace std::string_literals;

auto parsing(const std::string& text) {
  return [text] { parse_json(text, "a.json"); };
}

TEST(ParseJson, AFaultIsPlacedByLineAndColumn) {
  EXPECT_THAT(parsing("{\n  \"a\": 1,\n  }"), throws<InputError>("a.json: line 3, column 3:"));
  EXPECT_THAT(parsing("{\r\n  \"a\": ?\r\n}"), throws<InputError>("line 2, column 8:"));
  EXPECT_THAT(parsing(""), throws<InputError>("line 1, column 1:"));
  EXPECT_THAT([] { parse_json("[?]", "a.jsonl", 17); }, throws<InputError>("line 17, column 2:"));
}

TEST(ParseJson, ColumnsCountCharactersAndNotTheByteOrderMark) {
  EXPECT_THAT(parsing("\xEF\xBB\xBF[\"한글\", ?]"), throws<InputError>("line 1, column 8:"));
}

TEST(ParseJson, AMessageAboutBadBytesIsItselfUtf8) {
  try {
    parse_json("[\"caf\xE9\"]", "a.json");
    ADD_FAILURE() << "Latin-1 was accepted";
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("UTF-8"));
    EXPECT_NO_THROW(Json(error.what()).dump());
  }
}

TEST(ParseJson, ADuplicateKeyIsRefusedInObjectsOfAnySize) {
  for (const int size : {1, 31, 32, 33, 200}) {
    std::string members = "{";
    for (int key = 0; key < size; ++key) members += "\"k" + std::to_string(key) + "\": {\"k0\": 0},\n";
    EXPECT_EQ(parse_json(members + "\"last\": 0}", "a.json").size(), size + 1U);
    for (const int again : {0, size - 1}) {
      const std::string key = "\"k" + std::to_string(again) + "\"";
      EXPECT_THAT(parsing(members + key + ": 0}"),
                  throws<InputError>(key + " appears twice", "line " + std::to_string(size + 1) + ","));
    }
  }
  EXPECT_FALSE(try_parse_json(R"({"a": 1, "\u0061": 2})"));
}

TEST(ParseJson, DeepNestingIsAnErrorAndNoCrash) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(try_parse_json(nested(kMaxJsonDepth)));
  EXPECT_THAT(parsing(nested(kMaxJsonDepth + 1)), throws<InputError>("column 129:", "128 levels"));
  EXPECT_FALSE(try_parse_json(nested(1000000)));
}

TEST(ParseJson, ANulByteDoesNotEndTheText) {
  for (const std::string& text : {"{}\0"s, "{}\0{}"s, "1\0"s, "1\0 2"s, "[\0]"s, "\"a\0\""s, "\0"s}) {
    EXPECT_FALSE(try_parse_json(text)) << testing::PrintToString(text);
  }
  EXPECT_THAT(parsing("{}\0x"s), throws<InputError>("column 3:", "NUL"));
  EXPECT_EQ(parse_json(R"("a\u0000b")", "a.json"), "a\0b"s);
}

TEST(ParseJson, WhatOnlyResemblesJsonIsRefused) {
  for (const char* text :
       {"NaN", "[1,]", "{} x", "// c\n1", "{'a': 1}", "01", "1e999", R"("\ud800")", "\xEF\xBB\xBF{}"}) {
    EXPECT_FALSE(try_parse_json(text)) << text;
  }
}

TEST(DumpJson, KeyOrderAndNonAsciiTextSurvive) {
  // As Python's json.dumps writes it with ensure_ascii=False.
  const std::string spaced = R"({"z": [1, -2.5, {"y": "é, \"x\": \n"}], "a": {}, "m": [], "n": null})";
  const Json value = parse_json(spaced, "a.json");
  EXPECT_EQ(dump_spaced(value), spaced);
  EXPECT_EQ(dump_compact(value), R"({"z":[1,-2.5,{"y":"é, \"x\": \n"}],"a":{},"m":[],"n":null})");
  EXPECT_EQ(dump_indented({{"a", {1}}}), "{\n  \"a\": [\n    1\n  ]\n}");
  EXPECT_EQ(dump_compact("a\xFF"), "\"a\xEF\xBF\xBD\"");
}

bool same(const char* a, const char* b) {
  const bool result = same_value(Json::parse(a), Json::parse(b));
  EXPECT_EQ(same_value(Json::parse(b), Json::parse(a)), result) << a << " and " << b;
  return result;
}

TEST(SameValue, NumbersGoByValueAndKeysInAnyOrder) {
  EXPECT_TRUE(same("1", "1.0"));
  EXPECT_TRUE(same("0", "-0.0"));
  EXPECT_TRUE(same(R"([{"a": -1, "b": {"c": 1, "d": 2}}])", R"([{"b": {"d": 2, "c": 1e0}, "a": -1.0}])"));
  EXPECT_FALSE(same("1", "true"));
  EXPECT_FALSE(same("1", "\"1\""));
  EXPECT_FALSE(same("[1, 2]", "[2, 1]"));
  EXPECT_FALSE(same("[]", "{}"));
  EXPECT_FALSE(same(R"({"a": null})", "{}"));
  EXPECT_FALSE(same(R"({"a": null})", R"({"b": null})"));
}

TEST(SameValue, LargeNumbersNeitherWrapNorRound) {
  EXPECT_FALSE(same("18446744073709551615", "-1"));
  EXPECT_FALSE(same("9007199254740993", "9007199254740992"));
  EXPECT_FALSE(same("9007199254740993", "9007199254740992.0"));
  EXPECT_TRUE(same("9007199254740992", "9007199254740992.0"));
  EXPECT_FALSE(same("1", "1.5"));
  EXPECT_FALSE(same("1", "1e300"));
}

}  // namespace
}  // namespace assay
