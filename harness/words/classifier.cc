#include "harness/words/classifier.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>
#include <string>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"

namespace assay {
namespace {

constexpr double kCost = 1;
constexpr std::size_t kMostFeatures = std::size_t{1} << 18U;
constexpr std::size_t kMostWeights = 60'000'000;
// A margin is no probability. With these factors their softmax is near one; two classes' margins are
// opposites.
constexpr double kSharpness = 5;
constexpr double kSharpnessOfTwo = 2;
constexpr double kUnseenClass = -50;

std::size_t features_for(std::span<const Lesson> lessons) {
  std::size_t classes = 1;
  for (const Lesson& lesson : lessons) classes += lesson.classes;
  return std::min(kMostFeatures, kMostWeights / classes);
}

}  // namespace

WordClassifier::WordClassifier(std::span<const std::string_view> texts, std::span<const Lesson> lessons)
    : features_(texts, features_for(lessons)) {
  std::vector<FeatureVector> vectors(texts.size());
  std::ranges::transform(texts, vectors.begin(), [&](std::string_view text) { return features_.of(text); });
  for (const Lesson& lesson : lessons) {
    throw_if_interrupted();
    models_.push_back(train(vectors, lesson));
  }
}

WordClassifier::Model WordClassifier::train(std::span<const FeatureVector> vectors, const Lesson& lesson) {
  std::vector<AssayInstance> instances;
  std::set<std::int32_t> seen;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (lesson.labels[i] < 0) continue;
    instances.push_back({lesson.labels[i], vectors[i].data(), vectors[i].size()});
    seen.insert(lesson.labels[i]);
  }
  Model model{.classes = lesson.classes};
  if (seen.size() < 2) {
    model.seen.assign(seen.begin(), seen.end());
    model.weights.resize(seen.size());
    return model;
  }
  std::string labels;
  std::string weights;
  std::string error;
  // LIBLINEAR shuffles with rand().
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed,concurrency-mt-unsafe)
  std::srand(1);
  if (!assay_linear_train({instances.data(), instances.size()}, kCost, bridge::into(labels),
                          bridge::into(weights), bridge::into(error)))
    throw EnvironmentError("the classifier could not be trained: {}", error);
  model.seen = bridge::numbers_in<std::int32_t>(labels);
  model.weights = bridge::numbers_in<float>(weights);
  return model;
}

std::vector<double> WordClassifier::apply(const Model& model, const FeatureVector& vector) {
  const std::size_t width = model.seen.size();
  std::vector<float> margins(model.weights.begin(),
                             model.weights.begin() + static_cast<std::ptrdiff_t>(width));
  for (const AssayFeature& feature : vector) {
    const std::size_t row = (feature.index + 1) * width;
    if (row >= model.weights.size()) break;
    for (std::size_t i = 0; i < width; ++i) margins[i] += feature.value * model.weights[row + i];
  }
  std::vector<double> scores(model.classes, kUnseenClass);
  const float best = margins.empty() ? 0 : std::ranges::max(margins);
  for (std::size_t i = 0; i < width; ++i) {
    scores[static_cast<std::size_t>(model.seen[i])] =
        std::max((width == 2 ? kSharpnessOfTwo : kSharpness) * (margins[i] - best), kUnseenClass);
  }
  double total = 0;
  for (const double score : scores) total += std::exp(score);
  for (double& score : scores) score -= std::log(total);
  return scores;
}

std::vector<std::vector<double>> WordClassifier::log_probabilities(std::string_view text) const {
  const FeatureVector vector = features_.of(text);
  std::vector<std::vector<double>> scores(models_.size());
  std::ranges::transform(models_, scores.begin(), [&](const Model& model) { return apply(model, vector); });
  return scores;
}

}  // namespace assay
