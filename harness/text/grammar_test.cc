#include "harness/text/grammar.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstddef>
#include <random>
#include <string>
#include <string_view>

#include "harness/base/errors.h"
#include "harness/text/grammar_cases_test.h"
#include "harness/text/schema.h"
#include "harness/text/tiny_models_test.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::ElementsAre;

TokenIds allowed_ids(GrammarMatcher& matcher, const TokenIds& end_tokens = {}) {
  TokenIds all;
  TokenId id = 0;
  for (const std::uint32_t word : matcher.allowed(end_tokens)) {
    for (unsigned bit = 0; bit < 32; ++bit, ++id) {
      if (((word >> bit) & 1U) != 0) all.push_back(id);
    }
  }
  return all;
}

GrammarMatcher on_bytes(const Json& schema, std::string_view prefill) {
  return {GrammarVocabulary::of_bytes(), schema, prefill};
}

GrammarVocabulary vocabulary_of(const TinyTokenizer& tiny, std::size_t size) {
  const TempFolder folder;
  return {folder.write("tokenizer.json", tiny.json.dump()), size};
}

TEST(Grammar, NoKeywordIsSilentlyIgnored) {
  const Json keywords = Json::parse(R"({"not": {"const": 1}, "if": {"const": 1}, "uniqueItems": true,
      "contains": {"const": 1}, "minContains": 2, "propertyNames": {"maxLength": 1}, "format": "shoe-size",
      "dependencies": {"a": ["b"]}, "dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": false},
      "unevaluatedItems": false, "unevaluatedProperties": false, "$dynamicRef": "#x", "pattern": "(?=a)b",
      "oneOf": [{"type": "integer"}, {"minimum": 2}], "x-guidance": {"lenient": true}})");
  for (const auto& entry : keywords.items()) {
    Json schema = record_of(R"({"fine": {"type": "boolean"}, "list": {"type": "array", "items": {}}})");
    schema["$schema"] = "http://json-schema.org/draft-07/schema#";
    schema["properties"]["list"]["items"][entry.key()] = entry.value();
    EXPECT_THAT([&] { check_grammar(schema, "{\n"); },
                throws<InputError>("unsupported at #/properties/list/items "))
        << entry.key();
  }
}

TEST(Grammar, AKeywordBesideAPlainObjectIsNotLostInTheLayout) {
  Json schema = record_of(R"({"a": {"type": "boolean"}})");
  schema["not"] = {{"required", {"a"}}};
  EXPECT_THAT([&] { check_grammar(schema, ""); }, throws<InputError>("unsupported at # ", "\"not\""));
}

TEST(Grammar, RefusesASchemaThatNothingFitsOrThatPointsNowhere) {
  for (const char* part :
       {"false", R"({"type": "integer", "minimum": 2, "maximum": 1})", R"({"$ref": "#/$defs/x"})"}) {
    const Json schema = record_of(fmt::format(R"({{"a": {}}})", part));
    EXPECT_THAT([&] { check_grammar(schema, ""); }, throws<InputError>("schema is unsupported")) << part;
  }
}

TEST(Grammar, RefusesJustThePrefillsThatStartNoAnswer) {
  const Json schema = record_of(R"({"a": {"type": "boolean"}})");
  for (const char* good : {"", "{", "{\n", "\n{\r\n\t", R"({"a":t)", R"({"a": true})"}) {
    EXPECT_NO_THROW(check_grammar(schema, good)) << good;
  }
  for (const char* bad : {"```json\n", "[", R"({"b")", R"({"a": true}})"}) {
    EXPECT_THAT([&] { check_grammar(schema, bad); }, throws<InputError>("prefill", "unsupported")) << bad;
  }
}

TEST(Grammar, RandomWalksEndInValidAnswers) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  std::vector<Grammar> cases = grammar_cases();
  cases.pop_back();
  for (const auto& [schema, prefill] : cases) {
    const SchemaValidator validator(schema);
    for (int walk = 0; walk < 20; ++walk) {
      GrammarMatcher matcher = on_bytes(schema, prefill);
      std::string text = prefill;
      while (!matcher.complete()) {
        const TokenIds choices = allowed_ids(matcher);
        const TokenIds next{choices[random() % choices.size()]};
        matcher.append(next);
        text += static_cast<char>(next[0]);
        ASSERT_LT(text.size(), 2000U) << text;
      }
      EXPECT_TRUE(validator.accepts(text)) << text;
    }
  }
}

TEST(Grammar, LeavesNoChoiceInTheLayoutOfTheWorkedExamples) {
  Json schema = record_of(R"({"tree": {"$ref": "#/$defs/node"}})");
  schema["$defs"]["node"] = record_of(
      R"({"size": {"type": "number"}, "parts": {"type": "array", "items": {"$ref": "#/$defs/node"}}})");
  const std::string text = dump_indented(Json::parse(R"({"tree": {"size": 1.5, "parts": [
      {"size": 2, "parts": []}, {"size": 3, "parts": []}]}})"));
  GrammarMatcher matcher = on_bytes(schema, "{\n");
  std::string chosen;
  for (const char byte : text.substr(2)) {
    if (matcher.forced().empty()) chosen += byte;
    matcher.append(TokenIds{byte});
  }
  EXPECT_TRUE(matcher.complete());
  EXPECT_EQ(chosen, "1.5,\n2,],3,]\n");
}

TEST(Grammar, AllowsNoNumberThatTheGraderCannotRead) {
  const auto next_bytes = [](const std::string& prefill) {
    GrammarMatcher matcher = on_bytes(Json::parse(R"({"type": "array"})"), "[");
    matcher.append(ids(prefill));
    std::string digits;
    for (const TokenId id : allowed_ids(matcher))
      digits += id >= '0' && id <= '9' ? std::string(1, static_cast<char>(id)) : "";
    return digits;
  };
  EXPECT_EQ(next_bytes("1e30"), "012345678");
  EXPECT_EQ(next_bytes("true, -2.5E+30"), "01234567");
  EXPECT_EQ(next_bytes("1e308"), "");
  EXPECT_EQ(next_bytes(std::string(308, '9')), "");
  for (const char* harmless : {"1e-99", "0e99", R"("1e99)", R"("\"1e99)", "1e99, 1"})
    EXPECT_EQ(next_bytes(harmless), "0123456789") << harmless;
}

TEST(Grammar, AReferenceToTheRootStillMeansTheRoot) {
  const Json schema = record_of(R"({"next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}})");
  EXPECT_TRUE(on_bytes(schema, R"({"next": {"next": null}})").complete());
  EXPECT_THROW(on_bytes(schema, R"({"next": {"other")"), InputError);
}

TEST(Grammar, AModelThatLikesSpacesCannotGoOnWithThem) {
  for (const auto& [schema, prefill] : grammar_cases()) {
    GrammarMatcher matcher = on_bytes(schema, prefill);
    for (int count = 0;; ++count) {
      const TokenIds choices = allowed_ids(matcher);
      const auto space = std::ranges::find_first_of(choices, ids(" \t\r\n"));
      if (space == choices.end()) break;
      matcher.append(TokenIds{*space});
      ASSERT_LT(count, 42) << schema;
    }
  }
  EXPECT_TRUE(on_bytes(Json::parse(R"({"type": "object"})"), "{}").complete());
}

TEST(Grammar, AStringTakesNoControlTokenAndNoIdPastTheTokenizer) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  const TokenId word = tiny.add_word("ab");
  tiny.add_token("<think>", false);
  tiny.add_token("[INST]", false);
  GrammarMatcher matcher(vocabulary_of(tiny, 320), Json::parse(R"({"type": "string"})"), "\"");
  TokenIds beyond_bytes = allowed_ids(matcher, {kEnd});
  std::erase_if(beyond_bytes, [](TokenId id) { return id < 256; });
  EXPECT_THAT(beyond_bytes, ElementsAre(word));
}

TEST(Grammar, ForcedTextThatSpellsAControlTokenStaysText) {
  TinyTokenizer tiny = TinyTokenizer::sentence_piece("first");
  tiny.add_token("<think>", false);
  GrammarMatcher matcher(vocabulary_of(tiny, 261), Json::parse(R"({"const": "</s><think>"})"), "");
  EXPECT_EQ(matcher.forced(), ids("\"</s><think>\""));
}

TEST(Grammar, EveryEndTokenIsAllowedJustWhereTheAnswerMayEnd) {
  GrammarMatcher matcher(vocabulary_of(TinyTokenizer::byte_level(), 259), Json::parse(R"({"enum": [1, 10]})"),
                         "");
  EXPECT_THAT(allowed_ids(matcher, {kEnd, kTurn, 9999}), ElementsAre('1'));
  matcher.append(ids("1"));
  EXPECT_THAT(allowed_ids(matcher, {kEnd, kTurn, 9999}), ElementsAre('0', kEnd, kTurn));
}

}  // namespace
}  // namespace assay
