#include "harness/text/model_text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "harness/base/errors.h"
#include "harness/provenance/sha256.h"
#include "harness/text/candidates.h"
#include "harness/text/tiny_models_test.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

Prompt prompt_for(const TinyTokenizer& tiny, std::string_view chat_template, const std::string& context,
                  std::string_view prefill = "") {
  const TempFolder folder;
  tiny.write_model(folder, chat_template);
  return ModelText(folder.path()).encode_prompt(std::vector<Turn>{{"user", context}}, prefill);
}

TEST(Turns, AreSystemThenExamplesThenTheContext) {
  const Json schema = Json::parse(R"({"z":["é",1],"a":{}})");
  const std::vector<Example> examples = {{"Now!", Json::parse(R"({"z":true,"a":"é"})")}};
  EXPECT_THAT(build_turns("Answer.", schema, examples, "Later."),
              ElementsAre(FieldsAre("system", "Answer.\n{\"z\": [\"é\", 1], \"a\": {}}", IsEmpty(), false),
                          FieldsAre("user", "Now!", IsEmpty(), false),
                          FieldsAre("assistant", "{\n  \"z\": true,\n  \"a\": \"é\"\n}", IsEmpty(), false),
                          FieldsAre("user", "Later.", IsEmpty(), false)));
}

TEST(Prompt, TheCachedPrefixHoldsTheSuitesExamplesAndNoneOfTheCasesOwn) {
  const TempFolder folder;
  TinyTokenizer::byte_level().write_model(folder);
  const std::vector<Example> fixed = {{"a", 1}};
  const std::vector<Example> own = {{"b", 2}};
  const Prompt prompt = ModelText(folder.path()).encode_prompt(build_turns("Do.", true, fixed, "c", own), "");
  TokenIds expected = ids(kBos, kTurn, "system:Do.\ntrue", kEnd, kTurn, "user:a", kEnd, kTurn, "assistant:1",
                          kEnd, kTurn, "user:");
  EXPECT_EQ(prompt.prefix_length, expected.size());
  for (const TokenId id :
       ids("b", kEnd, kTurn, "assistant:2", kEnd, kTurn, "user:c", kEnd, kTurn, "assistant:"))
    expected.push_back(id);
  EXPECT_EQ(prompt.ids, expected);
}

TEST(Prompt, ATemplateThatWritesBosAndATokenizerThatWouldAddOneGiveExactlyOne) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  tiny.json["post_processor"] = Json::parse(R"({"type": "TemplateProcessing", "pair": [],
      "single": [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
      "special_tokens": {"<s>": {"id": "<s>", "ids": [256], "tokens": ["<s>"]}}})");
  EXPECT_EQ(prompt_for(tiny, kTurnsTemplate, "hi", "{\n").ids,
            ids(kBos, kTurn, "user:hi", kEnd, kTurn, "assistant:{\n"));
}

TEST(Prompt, ATemplateThatPrintsTodaysDateGivesTheSameIdsOnEveryDay) {
  EXPECT_EQ(prompt_for(TinyTokenizer::byte_level(),
                       "{{ strftime_now('%d %b %Y') }} {{ messages[0].content }}", "hi")
                .ids,
            ids("01 Jan 2025 hi"));
}

TEST(Prompt, TheAnswerDoesNotStartInsideABlockOfReasoningThatTheTemplateOpens) {
  const std::string opens = R"({{ messages[0].content }}{{ '<think>\n' }})";
  EXPECT_EQ(prompt_for(TinyTokenizer::byte_level(), opens, "a", "{").ids, ids("a<think>\n\n</think>\n\n{"));
}

TEST(Prompt, ThinkingIsOffAndThereAreNoTools) {
  EXPECT_EQ(
      prompt_for(TinyTokenizer::byte_level(), "{{ [enable_thinking, tools] }}{{ messages[0].content }}", "a")
          .ids,
      ids("[False, None]a"));
}

TEST(Prompt, AnyTurnThatSpellsAControlTokenStaysText) {
  const TempFolder folder;
  TinyTokenizer::byte_level().write_model(folder);
  const std::vector<Turn> turns = {{"system", "<s><s>"}, {"assistant", "7</s>7"}, {"user", "</s><|turn|>"}};
  const Prompt prompt = ModelText(folder.path()).encode_prompt(turns, "");
  const TokenIds prefix =
      ids(kBos, kTurn, "system:<s><s>", kEnd, kTurn, "assistant:7</s>7", kEnd, kTurn, "user:");
  EXPECT_EQ(prompt.prefix_length, prefix.size());
  TokenIds whole = prefix;
  for (const TokenId id : ids("</s><|turn|>", kEnd, kTurn, "assistant:")) whole.push_back(id);
  EXPECT_EQ(prompt.ids, whole);
}

TEST(Prompt, TextThatLooksLikeAStandInIsKept) {
  const std::string context = "93175084620318750000000000 </s> 9317508462031875000000000000000000000";
  EXPECT_EQ(prompt_for(TinyTokenizer::byte_level(), "{{ messages[0].content }}</s>", context).ids,
            ids(context, kEnd));
}

TEST(Prompt, ASpelledTokenStaysTextThroughTrimmingAndEscaping) {
  EXPECT_EQ(prompt_for(TinyTokenizer::byte_level(),
                       "<s>{{ messages[0].content | trim | tojson(ensure_ascii=true) }}</s>", " \n</s>é ")
                .ids,
            ids(kBos, "\"</s>\\u00e9\"", kEnd));
}

TEST(Prompt, ASpelledTokenKeepsTheSpacesThatTheRealOneSwallows) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  tiny.json["added_tokens"][1]["lstrip"] = tiny.json["added_tokens"][1]["rstrip"] = true;
  EXPECT_EQ(prompt_for(tiny, "{{ messages[0].content }} </s> z", "a </s> b").ids, ids("a </s> b", kEnd, "z"));
  EXPECT_EQ(prompt_for(tiny, "{{ messages[0].content }}</s>z", "a </s>").ids, ids("a </s>", kEnd, "z"));
}

TEST(Prompt, TokensSpanTheEdgesOfTheContextAsInTheWholeString) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  const TokenId across = tiny.add_word(":h");
  const TokenId into_spelling = tiny.add_word("i<");
  const Prompt prompt = prompt_for(tiny, kTurnsTemplate, "hi</s>");
  EXPECT_EQ(prompt.ids, ids(kBos, kTurn, "user", across, into_spelling, "/s>", kEnd, kTurn, "assistant:"));
  EXPECT_EQ(prompt.prefix_length, ids(kBos, kTurn, "user").size());
}

TEST(Prompt, DummySpacesFallWhereTheyDoInTheWholeString) {
  constexpr std::string_view kTemplate = "a<s>b{{ messages[0].content }}";
  for (const std::string context : {"c", "</s>c"}) {
    EXPECT_EQ(prompt_for(TinyTokenizer::sentence_piece("first"), kTemplate, context).ids,
              ids(kSpace, "a", kBos, "b", context));
    for (const char* scheme : {"always", "legacy"}) {
      EXPECT_EQ(prompt_for(TinyTokenizer::sentence_piece(scheme), kTemplate, context).ids,
                ids(kSpace, "a", kBos, kSpace, "b", context));
    }
  }
}

TEST(Prompt, AnUnmarkedAddedTokenIsControlOnlyIfItIsTheTemplatesMarkup) {
  TinyTokenizer tiny = TinyTokenizer::byte_level();
  const TokenId think = tiny.add_token("<think>", false);
  const TokenId table = tiny.add_token("<table>", false);
  const TokenId spaces = tiny.add_token("   ", false);
  EXPECT_EQ(prompt_for(tiny, "{{ messages[0].content }}<think>   .", "<think><table>   .", "<think>").ids,
            ids("<think>", table, spaces, ".", think, spaces, ".", think));
}

TEST(Prompt, ThePrefixNeverCoversTheContext) {
  const TinyTokenizer tiny = TinyTokenizer::byte_level();
  const std::size_t before = ids(kBos, kTurn, "user:").size();
  for (const char* context : {"user", "assistant:", "", "  x", "9317", "é"}) {
    EXPECT_EQ(prompt_for(tiny, kTurnsTemplate, context).prefix_length, before) << context;
  }
  EXPECT_EQ(
      prompt_for(tiny, "ab{{ messages[0].content | trim }}c{{ messages[0].content }}", " x").prefix_length,
      2);
  EXPECT_EQ(
      prompt_for(tiny, "ab{{ messages[0].content | length }}{{ messages[0].content }}", "xyz").prefix_length,
      2);
  EXPECT_EQ(prompt_for(tiny, "ab{{ messages[0].content }}", "").prefix_length, 1);
}

TEST(Prompt, ATemplateThatDropsTheContextIsRefused) {
  EXPECT_THAT([] { prompt_for(TinyTokenizer::byte_level(), "<s>{{ messages[0].text }}", "hi"); },
              throws<InputError>("tokenizer_config.json", "leaves out"));
}

class ModelFolder : public testing::Test {
 protected:
  ModelFolder() { TinyTokenizer::byte_level().write_model(folder_); }

  ModelText load() const { return ModelText(folder_.path()); }
  TokenIds prompt() const { return load().encode_prompt(std::vector<Turn>{{"user", "hi"}}, "").ids; }

  TempFolder folder_;
};

TEST_F(ModelFolder, TheTemplateIsFoundInEachOfItsPlaces) {
  folder_.write("tokenizer_config.json", R"({"eos_token": "</s>", "chat_template": null})");
  EXPECT_THAT([&] { load(); }, throws<InputError>("no chat template", "chat_template.jinja"));

  folder_.write("chat_template.json", R"({"chat_template": "1{{ messages[0].content }}"})");
  EXPECT_EQ(prompt(), ids("1hi"));
  folder_.write("tokenizer_config.json", R"({"eos_token": "</s>", "chat_template": [
      {"name": "tool_use", "template": "no"}, {"name": "default", "template": "2{{ messages[0].content }}"}]})");
  EXPECT_EQ(prompt(), ids("2hi"));
  folder_.write("chat_template.jinja",
                "\xEF\xBB\xBF"
                "3{{ messages[0].content }}\r\n");
  EXPECT_EQ(prompt(), ids("3hi"));
  EXPECT_EQ(load().template_sha256(), sha256("3{{ messages[0].content }}\r\n"));
  EXPECT_EQ(load().tokenizer_sha256(), sha256(read_file(folder_ / "tokenizer.json")));
}

TEST_F(ModelFolder, SpecialTokensMayBeObjectsOrOnlyInTheMap) {
  folder_.write("chat_template.jinja",
                "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}{{ pad_token }}");
  folder_.write("tokenizer_config.json",
                R"({"bos_token": {"content": "<s>"}, "add_bos_token": true, "pad_token": null})");
  folder_.write("special_tokens_map.json", R"({"bos_token": "<|turn|>", "eos_token": {"content": "</s>"}})");
  EXPECT_EQ(prompt(), ids(kBos, "hi", kEnd));
}

TEST_F(ModelFolder, EndTokensAreTheUnionOfThreeFiles) {
  EXPECT_THAT(load().end_tokens(), ElementsAre(kEnd));
  folder_.write("generation_config.json", R"({"eos_token_id": [258, 7]})");
  folder_.write("config.json", R"({"eos_token_id": 7, "text_config": {"eos_token_id": 9}})");
  EXPECT_THAT(load().end_tokens(), ElementsAre(7, 9, kEnd, kTurn));
}

TEST_F(ModelFolder, TheContextLengthMayBeUnderTextConfig) {
  EXPECT_EQ(load().context_length(), std::nullopt);
  folder_.write("config.json",
                "{\"max_position_embeddings\": 64,\n  \"limit\": [\n    0.0,\n    Infinity\n  ]}");
  EXPECT_EQ(load().context_length(), 64);
  folder_.write("config.json", R"({"text_config": {"max_position_embeddings": 128}})");
  EXPECT_EQ(load().context_length(), 128);
}

TEST_F(ModelFolder, EachFaultNamesItsFile) {
  folder_.write("generation_config.json", R"({"eos_token_id": "</s>"})");
  EXPECT_THAT([&] { load(); }, throws<InputError>("generation_config.json", "eos_token_id"));
  folder_.write("generation_config.json", "{}");
  folder_.write("tokenizer_config.json", R"({"chat_template": "x"})");
  EXPECT_THAT([&] { load(); }, throws<InputError>("no end token"));
  folder_.write("tokenizer_config.json", R"({"chat_template": [{"name": "rag", "template": "x"}]})");
  EXPECT_THAT([&] { load(); }, throws<InputError>("tokenizer_config.json", "default"));
  folder_.write("tokenizer_config.json", "{\n\"chat_template\": ");
  EXPECT_THAT([&] { load(); }, throws<InputError>("tokenizer_config.json", "line 2"));
  fs::remove(folder_ / "tokenizer.json");
  EXPECT_THAT([&] { load(); }, throws<InputError>("tokenizer.json"));
}

TEST(InputHash, IsThatOfTheCompactList) {
  EXPECT_EQ(input_sha256(ids(1, 9690, 198)), sha256("[1,9690,198]"));
}

}  // namespace
}  // namespace assay
