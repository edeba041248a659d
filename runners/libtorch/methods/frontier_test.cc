#include "runners/libtorch/methods/frontier.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

namespace assay::libtorch {
namespace {

struct Searched {
  std::vector<double> sums;
  std::vector<bool> finished;
  int passes = 0;
  int rows = 0;
};

// With a model in which a token's log-probability depends on nothing else.
Searched search_with(const std::vector<Candidate>& candidates, const std::vector<std::size_t>& fields,
                     std::int64_t step_rows, const std::function<double(TokenId)>& log_probability) {
  const std::vector<TreeNode> nodes = merge_into_tree(0, TokenIds{0}, candidates);
  Frontier frontier(nodes, fields, step_rows);
  Searched result{.sums = std::vector<double>(candidates.size())};
  for (Indices wanted; !(wanted = frontier.next(result.sums)).empty(); ++result.passes) {
    for (const std::int64_t node : wanted) {
      EXPECT_FALSE(frontier.is_evaluated(node));
      EXPECT_TRUE(node == 0 || frontier.is_evaluated(nodes[node].parent));
      frontier.mark_evaluated(node);
      for (const Prediction& term : nodes[node].predictions)
        result.sums[term.candidate] += log_probability(term.token);
      ++result.rows;
    }
  }
  for (std::size_t index = 0; index < candidates.size(); ++index)
    result.finished.push_back(frontier.is_finished(index));
  return result;
}

std::vector<Candidate> labels_of_three_tokens(TokenId count) {
  std::vector<Candidate> candidates;
  candidates.reserve(count);
  for (TokenId first = 10; first < 10 + count; ++first) candidates.push_back({{1}, {first, 2, 3}});
  return candidates;
}

TEST(Frontier, AClearWinnerAmongManyTakesTwoPassesAndFewRows) {
  const Searched found = search_with(labels_of_three_tokens(500), {500}, 8,
                                     [](TokenId token) { return token < 10 || token == 300 ? -1 : -9; });
  EXPECT_EQ(found.passes, 2);
  EXPECT_LE(found.rows, 10);
  EXPECT_TRUE(found.finished[290]);
  EXPECT_EQ(found.sums[290], -3);
}

TEST(Frontier, BooleansTakeOnePass) {
  std::vector<Candidate> candidates;
  for (TokenId key = 10; key < 38; ++key)
    candidates.insert(candidates.end(), {{{key}, {1, 3}}, {{key}, {2, 3}}});
  const Searched found = search_with(candidates, std::vector<std::size_t>(28, 2), 8, std::negate<>());
  EXPECT_EQ(found.passes, 1);
  EXPECT_THAT(found.finished, testing::Each(true));
}

TEST(Frontier, ValuesThatAreAllAlikeTakeFewPasses) {
  const Searched found =
      search_with(labels_of_three_tokens(5000), {5000}, 8, [](TokenId token) { return -1 - (token * 1e-6); });
  EXPECT_THAT(found.finished, testing::Each(true));
  EXPECT_LE(found.passes, 25);
}

TEST(Frontier, ABoundThatEqualsTheWinnerIsFinishedOnlyIfItIsListedEarlier) {
  const Candidate whole{{}, {5}};
  const Candidate longer{{}, {6, 7, 8}};
  const auto certain_after_the_first = [](TokenId token) { return token > 6 ? 0 : -1; };
  EXPECT_THAT(search_with({longer, whole}, {2}, 0, certain_after_the_first).finished,
              testing::ElementsAre(true, true));
  EXPECT_THAT(search_with({whole, longer}, {2}, 0, certain_after_the_first).finished,
              testing::ElementsAre(true, false));
}

TEST(Frontier, NumbersThatAreNotFiniteEndTheSearch) {
  EXPECT_EQ(search_with(labels_of_three_tokens(50), {50}, 2, [](TokenId) { return NAN; }).passes, 1);
  EXPECT_TRUE(
      search_with(labels_of_three_tokens(50), {50}, 2, [](TokenId) { return -HUGE_VAL; }).finished[0]);
}

}  // namespace
}  // namespace assay::libtorch
