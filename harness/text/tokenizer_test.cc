#include "harness/text/tokenizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "harness/base/errors.h"
#include "harness/text/candidates.h"
#include "harness/text/tiny_models_test.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

TEST(Tokenizer, TextThatSpellsASpecialTokenStaysText) {
  EXPECT_EQ(TinyTokenizer::byte_level().load().encode("a</s>\xC3\xA9"), ids("a</s>\xC3\xA9"));
}

TEST(Tokenizer, AUnigramVocabularyDoesNotFindASpecialTokenInText) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  tiny.json["pre_tokenizer"] = nullptr;
  tiny.json["added_tokens"] = Json::array({tiny.json["added_tokens"][0]});
  tiny.json["added_tokens"][0]["id"] = 0;
  tiny.json["model"] =
      Json::parse(R"({"type": "Unigram", "vocab": [["<s>", 0], ["<", -5], ["s", -5], [">", -5]]})");
  EXPECT_THAT(tiny.load().encode("s<s>"), ElementsAre(2, 1, 2, 3));
}

TEST(Tokenizer, StoredTruncationAndPaddingAreOff) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  tiny.json["truncation"] =
      Json::parse(R"({"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0})");
  tiny.json["padding"] = Json::parse(R"({"strategy": {"Fixed": 20}, "direction": "Right", "pad_id": 257,
                                         "pad_type_id": 0, "pad_token": "</s>"})");
  EXPECT_EQ(tiny.load().encode("longer than four"), ids("longer than four"));
}

TEST(Tokenizer, OnlyTheStartOfATextGetsADummySpace) {
  for (const char* scheme : {"first", "always", "legacy"}) {
    const Tokenizer tokenizer = TinyTokenizer::sentence_piece(scheme).load();
    EXPECT_EQ(tokenizer.encode("a b"), ids(kSpace, "a", kSpace, "b")) << scheme;
    EXPECT_EQ(ids_of(tokenizer.encode_continuations(std::vector<std::string>{"a b"})[0]),
              ids("a", kSpace, "b"))
        << scheme;
  }
}

TEST(Tokenizer, DecodingKeepsLeadingSpacesAndSpacesBeforePunctuation) {
  const Tokenizer pieces = TinyTokenizer::sentence_piece("first").load();
  EXPECT_EQ(pieces.decode(ids(kSpace, kSpace, "a", kSpace, ".", kEnd)), "  a .</s>");
  EXPECT_EQ(pieces.decode({}), "");
  EXPECT_EQ(TinyTokenizer::byte_level().load().decode(ids("  do n't .")), "  do n't .");

  TinyTokenizer metaspace = TinyTokenizer::sentence_piece("first");
  metaspace.json["decoder"] = metaspace.json["pre_tokenizer"];
  const TokenId word = metaspace.add_piece("▁word");
  EXPECT_EQ(metaspace.load().decode(ids(word, word)), " word word");
}

TEST(Tokenizer, DecodingSurvivesHalfACharacterAndAnIdPastTheVocabulary) {
  const Tokenizer tokenizer = TinyTokenizer::byte_level().load();
  EXPECT_EQ(tokenizer.decode(ids("a\xC3", 9999, "z")), "a\uFFFDz");
  EXPECT_THAT([&] { tokenizer.decode(ids(-1)); }, throws<InputError>("-1", "negative"));
}

TEST(Tokenizer, BadInputIsAnError) {
  const TempFolder folder;
  EXPECT_THAT([&] { Tokenizer(folder / "absent.json"); }, throws<InputError>("absent.json"));
  const std::string whole = TinyTokenizer::byte_level().json.dump();
  EXPECT_THAT([&] { Tokenizer(folder.write("cut.json", whole.substr(0, 900))); },
              throws<InputError>("cut.json"));
  EXPECT_THAT([&] { TinyTokenizer::byte_level().load().encode("\xFF"); }, throws<InputError>("UTF-8"));
}

TEST(Tokenizer, APanicInTheLibraryIsAnError) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  tiny.json["normalizer"] = {{"type", "Precompiled"}, {"precompiled_charsmap", 7}};
  EXPECT_THAT([&] { tiny.load(); }, throws<InputError>("tokenizer.json"));
}

std::vector<Candidate> joint(const TinyTokenizer& tiny, const std::vector<Field>& fields) {
  return encode_candidates(tiny.load(), fields, CandidateEncoding::kJoint);
}

TEST(Candidates, OneTokenAcrossTheJoinOfKeyAndValueIsAValueToken) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  const TokenId across = tiny.add_word("k\": true");
  const std::vector<Candidate> candidates = joint(tiny, {{"ok", {true, false}}});
  EXPECT_EQ(candidates[0], (Candidate{ids("  \"o"), ids(across)}));
  EXPECT_EQ(candidates[1], (Candidate{ids("  \"o", tiny.add_piece("k\":Ġ")), ids("false")}));
}

TEST(Candidates, OptionsWhereOneIsAPrefixOfAnotherAreEachScoredToTheirEnd) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  const TokenId express = tiny.add_word("express");
  const std::vector<Field> fields = {{"by", {"express", "express plus"}}};
  EXPECT_THAT(joint(tiny, fields), ElementsAre(Candidate{ids("  \"by\": "), ids("\"", express, "\"")},
                                               Candidate{ids("  \"by\": "), ids("\"", express, " plus\"")}));
  EXPECT_THAT(encode_candidates(tiny.load(), fields, CandidateEncoding::kSplit),
              ElementsAre(Candidate{ids("  \"by\": "), ids("\"", express, "\"\n")},
                          Candidate{ids("  \"by\": "), ids("\"", express, " plus\"\n")}));
}

TEST(Candidates, ANumberTakesTheNextCharacterWhichDependsOnItsPlace) {
  EXPECT_THAT(joint(TinyTokenizer::byte_level(), {{"a", {1, 10}}, {"b", {1, nullptr}}}),
              ElementsAre(Candidate{ids("  \"a\": "), ids("1,")}, Candidate{ids("  \"a\": "), ids("10,")},
                          Candidate{ids("  \"b\": "), ids("1\n")}, Candidate{ids("  \"b\": "), ids("null")}));
}

TEST(Candidates, ANestedFieldOpensItsObjectsAndIsIndented) {
  const std::vector<Field> fields = {
      {"a", {Json::object(), nullptr}}, {"a.b", {1}, {"a", "b"}}, {"a.c", {2}, {"a", "c"}}, {"d", {3}}};
  EXPECT_THAT(joint(TinyTokenizer::byte_level(), fields),
              ElementsAre(Candidate{ids("  \"a\": "), ids("{")}, Candidate{ids("  \"a\": "), ids("null")},
                          Candidate{ids("  \"a\": {\n    \"b\": "), ids("1,")},
                          Candidate{ids("  \"a\": {\n    \"c\": "), ids("2\n")},
                          Candidate{ids("  \"d\": "), ids("3\n")}));
}

TEST(Candidates, ATokenAcrossTheValueAndItsTailIsKept) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  const TokenId closing = tiny.add_word("\",");
  EXPECT_EQ(joint(tiny, {{"a", {"x"}}, {"b", {true}}})[0].value, ids("\"x", closing));
}

TEST(Candidates, NamesAndValuesAreEscapedAndEveryByteOfACharacterIsScored) {
  EXPECT_THAT(joint(TinyTokenizer::byte_level(), {{"도\"", {"€\n"}}}),
              ElementsAre(Candidate{ids("  \"도\\\"\": "), ids("\"€\\n\"")}));
}

TEST(Candidates, AValueThatSpellsAControlTokenStaysText) {
  for (const auto encoding : {CandidateEncoding::kJoint, CandidateEncoding::kSplit}) {
    const std::vector<Field> fields = {{"<s>", {"</s>"}}};
    const Candidate candidate = encode_candidates(TinyTokenizer::byte_level().load(), fields, encoding)[0];
    EXPECT_THAT(candidate.context, Not(Contains(kBos)));
    EXPECT_THAT(candidate.value, Not(Contains(kEnd)));
  }
}

TEST(Candidates, NoDummySpaceCreepsIn) {
  const std::vector<Field> fields = {{"a", {true}}};
  const TokenIds context = ids(kSpace, kSpace, "\"a\":", kSpace);
  for (const char* scheme : {"first", "always", "legacy"}) {
    const TinyTokenizer tiny = TinyTokenizer::sentence_piece(scheme);
    EXPECT_THAT(joint(tiny, fields), ElementsAre(Candidate{context, ids("true")})) << scheme;
    EXPECT_THAT(encode_candidates(tiny.load(), fields, CandidateEncoding::kSplit),
                ElementsAre(Candidate{context, ids("true\n")}))
        << scheme;
  }
  TinyTokenizer prefixing = TinyTokenizer::byte_level();
  prefixing.json["pre_tokenizer"]["add_prefix_space"] = true;
  EXPECT_EQ(encode_candidates(prefixing.load(), fields, CandidateEncoding::kSplit)[0].value, ids("true\n"));
}

TEST(Candidates, AValueThatTheTokenizerDropsIsAnError) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  tiny.json["normalizer"] =
      Json::parse(R"({"type": "Replace", "pattern": {"String": "true"}, "content": ""})");
  EXPECT_THAT([&] { joint(tiny, {{"a", {true}}}); }, throws<InputError>("no token", "\"a\": true"));
}

}  // namespace
}  // namespace assay
