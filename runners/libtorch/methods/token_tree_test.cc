#include "runners/libtorch/methods/token_tree.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <vector>

#include "harness/base/random.h"

namespace assay::libtorch {
namespace {

using testing::ElementsAre;

TEST(TokenTree, SharedNodesComeOnceAndLeavesNotAtAll) {
  const std::vector<Candidate> candidates = {{{7, 9}, {3}}, {{7, 8}, {1, 2}}, {{7, 8}, {4}}};
  const std::vector<TreePass> passes = plan_token_tree(10, TokenIds{5, 6}, candidates, 100);
  ASSERT_EQ(passes.size(), 1U);
  EXPECT_THAT(passes[0].pass.tokens, ElementsAre(5, 6, 7, 8, 1, 9));
  EXPECT_THAT(passes[0].pass.positions, ElementsAre(10, 11, 12, 13, 14, 13));
  EXPECT_THAT(passes[0].pass.outputs, ElementsAre(3, 4, 5));
}

TEST(TokenTree, EveryValueTokenIsPredictedOnceFromItsOwnText) {
  Random random(1);
  const auto draw = [&](std::uint64_t count) {
    TokenIds tokens(count);
    for (TokenId& token : tokens) token = static_cast<TokenId>(random.below(3));
    return tokens;
  };
  for (int trial = 0; trial < 300; ++trial) {
    const TokenIds prompt = draw(1 + random.below(4));
    std::vector<Candidate> candidates(random.below(12));
    for (Candidate& candidate : candidates) candidate = {draw(random.below(3)), draw(1 + random.below(4))};
    const auto most_rows = static_cast<std::int64_t>(1 + random.below(10));

    TokenIds text;
    std::set<TokenIds> seen;
    std::vector<TokenIds> predicted(candidates.size());
    for (const auto& [pass, predictions] : plan_token_tree(0, prompt, candidates, most_rows)) {
      ASSERT_LE(std::ssize(pass.tokens), most_rows);
      std::vector<TokenIds> texts;
      for (std::size_t row = 0; row < pass.tokens.size(); ++row) {
        ASSERT_LE(pass.positions[row], std::ssize(text));
        text.resize(pass.positions[row]);
        text.push_back(pass.tokens[row]);
        ASSERT_TRUE(seen.insert(text).second);
        texts.push_back(text);
      }
      for (const auto& [output, token, candidate] : predictions) {
        TokenIds expected = prompt;
        expected.insert(expected.end(), candidates[candidate].context.begin(),
                        candidates[candidate].context.end());
        expected.insert(expected.end(), predicted[candidate].begin(), predicted[candidate].end());
        ASSERT_EQ(texts[pass.outputs[output]], expected);
        predicted[candidate].push_back(token);
      }
    }
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      ASSERT_EQ(predicted[index], candidates[index].value);
    }
  }
}

}  // namespace
}  // namespace assay::libtorch
