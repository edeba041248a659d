#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "harness/words/classifier.h"
#include "harness/words/neighbours.h"

namespace assay {
namespace {

using testing::ElementsAre;
using Texts = std::vector<std::string_view>;

std::ptrdiff_t best_of(const std::vector<double>& scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

Texts six_texts() {
  return {"my card was stolen",     "the parcel is late", "refund my money",
          "somebody stole my card", "where is my parcel", "I want a refund"};
}

// scikit-learn's TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True), beside one with
// ngram_range=(1, 2) and token_pattern=r"\w+", gives this product of the two texts' vectors.
TEST(TextFeatures, AreThoseOfScikitLearn) {
  const TextFeatures features(six_texts(), 10'000);
  double product = 0;
  for (const AssayFeature& a : features.of("My card, my CARD was stolen")) {
    for (const AssayFeature& b : features.of("somebody stole my card"))
      product += a.index == b.index ? a.value * b.value : 0;
  }
  EXPECT_EQ(features.size(), 231);
  EXPECT_NEAR(product, 0.914359, 1e-5);
}

TEST(WordClassifier, LearnsEachLessonAndTheSameEachTime) {
  const std::vector<Lesson> lessons = {{3, {0, 1, 2, 0, 1, 2}}, {2, {1, 0, 0, 1, -1, 0}}};
  const WordClassifier classifier(six_texts(), lessons);
  const auto stolen = classifier.log_probabilities("A STOLEN card!");
  EXPECT_EQ(best_of(stolen[0]), 0);
  EXPECT_EQ(best_of(stolen[1]), 1);
  EXPECT_NEAR(std::exp(stolen[1][0]) + std::exp(stolen[1][1]), 1, 1e-9);
  const auto misspelt = classifier.log_probabilities("refunds pleas");
  EXPECT_EQ(best_of(misspelt[0]), 2);
  EXPECT_EQ(best_of(misspelt[1]), 0);
  EXPECT_EQ(WordClassifier(six_texts(), lessons).log_probabilities("A STOLEN card!"), stolen);
}

TEST(WordClassifier, TakesCurlyQuotesForStraightOnes) {
  const Lesson lesson{2, {0, 1}};
  const WordClassifier classifier(Texts{"I can't say \"no\"", "I can"}, {&lesson, 1});
  EXPECT_EQ(classifier.log_probabilities("can’t “no”"), classifier.log_probabilities("can't \"no\""));
}

TEST(WordClassifier, ReadsAScriptWithoutSpaces) {
  const Lesson lesson{2, {0, 0, 1, 1}};
  const WordClassifier classifier(Texts{"我的卡被偷了", "有人偷了卡", "包裹还没到", "我的包裹在哪里"},
                                  {&lesson, 1});
  EXPECT_EQ(best_of(classifier.log_probabilities("偷卡").front()), 0);
  EXPECT_EQ(best_of(classifier.log_probabilities("找不到包裹").front()), 1);
}

TEST(WordClassifier, NeverGivesAClassThatItDidNotSee) {
  const std::vector<Lesson> lessons = {{3, {2, 2, 2, 2, 2, 2}}, {3, {2, 1, 1, 2, 1, 1}}};
  const auto scores = WordClassifier(six_texts(), lessons).log_probabilities("zzz");
  EXPECT_NEAR(std::exp(scores[0][2]), 1, 1e-9);
  EXPECT_NEAR(std::exp(scores[1][0]), 0, 1e-9);
}

TEST(NeighbourIndex, GivesTheNearestLastAndBreaksTiesByPlace) {
  const NeighbourIndex index(six_texts());
  EXPECT_THAT(index.nearest("where is the parcel, where", 2), ElementsAre(1, 4));
  EXPECT_THAT(index.nearest("zzz", 3), ElementsAre(2, 1, 0));
  EXPECT_EQ(index.nearest("card", 50).size(), 6);
}

}  // namespace
}  // namespace assay
