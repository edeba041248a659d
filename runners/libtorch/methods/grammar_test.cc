#include "harness/text/grammar.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "harness/base/errors.h"
#include "harness/text/grammar_cases_test.h"
#include "harness/text/schema.h"
#include "harness/text/tokenizer.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/runner.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

constexpr TokenId kEndOfTurn = 2;

class GrammarMethod : public testing::Test {
 protected:
  void load(const Fixture& fixture, bool prefix_cache = false) {
    const Execution execution{.device = "cpu", .threads = 1, .prefix_cache = prefix_cache};
    size_ =
        std::get<LoadReply>(runner_.answer(LoadRequest{fixture.path().string(), execution})).vocabulary_size;
    tokenizer_file = fixture.path() / "tokenizer.json";
  }

  GenerateReply generate(const Grammar& grammar, int most = 300, const TokenIds& end_tokens = {kEndOfTurn}) {
    return std::get<GenerateReply>(runner_.answer(GenerateRequest{prompt, most, end_tokens, grammar}));
  }

  // Each token from a mask and a fresh pass over all the text before it, with no token taken for forced.
  TokenIds one_by_one(const Grammar& grammar) {
    GrammarMatcher matcher({tokenizer_file, static_cast<std::size_t>(size_)}, grammar.schema,
                           grammar.prefill);
    Prompt text = prompt;
    TokenIds tokens;
    for (;;) {
      const auto mask = matcher.allowed(TokenIds{kEndOfTurn});
      const auto ranked =
          std::get<TraceReply>(runner_.answer(TraceRequest{text, 1, static_cast<int>(size_)})).steps[0].best;
      const auto best = std::ranges::find_if(ranked, [&](const auto& entry) {
        const auto id = static_cast<std::size_t>(entry.token);
        return ((mask[id / 32] >> (id % 32)) & 1U) != 0;
      });
      tokens.push_back(best->token);
      if (tokens.back() == kEndOfTurn) return tokens;
      matcher.append(TokenIds{tokens.back()});
      text.ids.push_back(tokens.back());
    }
  }

  Prompt prompt{{1, 20, 30, 40, 50, 60}, 3};
  fs::path tokenizer_file;

 private:
  Runner runner_;
  std::int64_t size_ = 0;
};

TEST_F(GrammarMethod, EveryFinishedAnswerIsValidAndOnlyAFreeStringFailsToFinish) {
  const std::vector<Grammar> cases = grammar_cases();
  for (const char* name : {"llama", "lfm2", "qwen3_sliding", "gemma3", "gemma4", "qwen2", "mistral",
                           "smollm3", "phi3", "granite"}) {
    const Fixture fixture(name);
    load(fixture);
    const Tokenizer tokenizer(tokenizer_file);
    for (const Grammar& grammar : cases) {
      GenerateReply reply = generate(grammar);
      if (&grammar == &cases.back() && reply.finish_reason == "length") continue;
      ASSERT_EQ(reply.finish_reason, "stop") << name << grammar.schema;
      ASSERT_EQ(reply.tokens.back(), kEndOfTurn);
      reply.tokens.pop_back();
      const std::string text = grammar.prefill + tokenizer.decode(reply.tokens);
      EXPECT_TRUE(SchemaValidator(grammar.schema).accepts(text)) << name << text;
    }
  }
}

TEST_F(GrammarMethod, ForcedTokensAtOnceEqualOneByOne) {
  for (const char* name : {"llama", "lfm2", "qwen3_sliding"}) {
    const Fixture fixture(name);
    load(fixture);
    for (const std::size_t index : {0, 3}) {
      const Grammar grammar = grammar_cases()[index];
      EXPECT_EQ(generate(grammar).tokens, one_by_one(grammar)) << name;
    }
  }
}

TEST_F(GrammarMethod, MediaAndThePrefixCacheChangeNothing) {
  const Fixture fixture("gemma4");
  load(fixture, true);
  prompt = prompt_with_media();
  const Grammar grammar = grammar_cases().front();
  const TokenIds expected = one_by_one(grammar);
  EXPECT_EQ(generate(grammar).tokens, expected) << "a miss";
  EXPECT_EQ(generate(grammar).tokens, expected) << "a hit";
}

TEST_F(GrammarMethod, ForcedTokensNeverPassTheLimitOrTheContext) {
  Fixture fixture("llama");
  load(fixture);
  const Grammar grammar = grammar_cases().front();
  const TokenIds whole = generate(grammar).tokens;
  for (int most = 1; most <= std::ssize(whole); ++most) {
    const GenerateReply reply = generate(grammar, most);
    EXPECT_EQ(reply.tokens, TokenIds(whole.begin(), whole.begin() + most));
    EXPECT_EQ(reply.finish_reason, most == std::ssize(whole) ? "stop" : "length");
  }
  for (const int room : {0, 3}) {
    fixture.change_config(fmt::format(R"({{"max_position_embeddings": {}}})", std::ssize(prompt.ids) + room));
    load(fixture);
    const GenerateReply reply = generate(grammar);
    EXPECT_EQ(reply.tokens, TokenIds(whole.begin(), whole.begin() + room));
    EXPECT_EQ(reply.finish_reason, "length");
  }
}

TEST_F(GrammarMethod, StopsWithoutEndTokensAndOutlivesARefusal) {
  const Fixture fixture("llama");
  load(fixture);
  EXPECT_THAT([&] { generate({Json::parse(R"({"uniqueItems": true})"), ""}); },
              throws<InputError>("unsupported"));
  const GenerateReply reply = generate({Json::parse(R"({"const": "a"})"), "\"a\""}, 5, {});
  EXPECT_THAT(reply.tokens, testing::IsEmpty());
  EXPECT_EQ(reply.finish_reason, "stop");
}

}  // namespace
}  // namespace assay::libtorch
