#include "harness/base/object_reader.h"

#include <gmock/gmock.h>

#include <array>
#include <limits>

#include "harness/base/errors.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

TEST(ObjectReader, AWrongTypeNamesThePlaceTheKeyAndTheValue) {
  const Json object = Json::parse(R"({"n": 3, "s": "yes", "mixed": ["a", 1]})");
  ObjectReader reader(object, "suite.json: cases[3]");
  EXPECT_THAT([&] { reader.string("n"); },
              throws<InputError>(R"(suite.json: cases[3]: "n" must be a string, not 3)"));
  EXPECT_THAT([&] { reader.required_string("n"); }, throws<InputError>("a string"));
  EXPECT_THAT([&] { reader.boolean("s"); }, throws<InputError>("true or false", "\"yes\""));
  EXPECT_THAT([&] { reader.number("s"); }, throws<InputError>("a number"));
  EXPECT_THAT([&] { reader.strings("mixed"); }, throws<InputError>("a list of strings"));
  EXPECT_THAT([&] { reader.array("s"); }, throws<InputError>("a list"));
  EXPECT_THAT([&] { reader.object("mixed"); }, throws<InputError>("an object"));
  EXPECT_THAT([&] { ObjectReader(object["mixed"], "here"); },
              throws<InputError>("here: expected a JSON object"));
}

TEST(ObjectReader, NullIsAbsentButFalseAndEmptyAreNot) {
  const Json object = Json::parse(R"({"null": null, "false": false, "empty": ""})");
  ObjectReader reader(object, "a.json");
  EXPECT_EQ(reader.string("null"), std::nullopt);
  EXPECT_EQ(reader.boolean("false"), false);
  EXPECT_EQ(reader.required_string("empty"), "");
  EXPECT_THAT([&] { reader.require("null"); }, throws<InputError>("\"null\" is missing"));
  EXPECT_NO_THROW(reader.reject_unknown_keys());
}

TEST(ObjectReader, AnIntegerIsNeverRoundedOrWrapped) {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto read = [](const char* text, std::int64_t least = Limits::min(),
                       std::int64_t most = Limits::max()) {
    const Json object = {{"n", Json::parse(text)}};
    return ObjectReader(object, "a.json").integer("n", least, most);
  };
  EXPECT_EQ(read("3.0", 3, 3), 3);
  EXPECT_EQ(read("9223372036854775807"), Limits::max());
  EXPECT_EQ(read("-9223372036854775808"), Limits::min());
  for (const char* text : {"2.5", "true", "\"3\"", "1e30", "9223372036854775808", "18446744073709551615"}) {
    EXPECT_THAT([&] { read(text); }, throws<InputError>("a whole number")) << text;
  }
  EXPECT_THAT([&] { read("0", 1, 5); }, throws<InputError>("from 1 to 5, not 0"));
  EXPECT_THAT([&] { read("6", 1, 5); }, throws<InputError>("from 1 to 5, not 6"));
}

TEST(ObjectReader, AMisspellingGetsASuggestion) {
  const Json object = Json::parse(R"({"repeets": 3, "encoding": "both"})");
  ObjectReader reader(object, "a.json");
  constexpr std::array<std::string_view, 2> kEncodings = {"joint", "split"};
  EXPECT_THAT([&] { reader.choice("encoding", kEncodings); }, throws<InputError>("one of joint, split"));
  EXPECT_THAT([&] { reader.require("repeats"); }, throws<InputError>("is \"repeets\" a misspelling?"));
  EXPECT_THAT([&] { reader.reject_unknown_keys(); },
              throws<InputError>(R"(unknown key "repeets"; did you mean "repeats"?)"));
}

TEST(ObjectReader, AKeyThatWasReadTwiceIsListedOnce) {
  const Json object = Json::parse(R"({"remarks": 1})");
  ObjectReader reader(object, "a.json");
  for (const char* key : {"id", "id", "seed"}) reader.find(key);
  EXPECT_THAT([&] { reader.reject_unknown_keys(); }, throws<InputError>("the known ones are id, seed"));
}

TEST(ObjectReader, AKeyThatWasReadIsNotCalledAMisspelling) {
  const Json object = Json::parse(R"({"name": "x"})");
  ObjectReader reader(object, "a.json");
  reader.string("name");
  EXPECT_THAT([&] { reader.require("case"); },
              testing::ThrowsMessage<InputError>(testing::EndsWith("\"case\" is missing")));
}

}  // namespace
}  // namespace assay
