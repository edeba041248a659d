// A linear classifier for each of several questions about a text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "harness/words/features.h"

namespace assay {

struct Lesson {
  std::size_t classes = 0;
  std::vector<int> labels;  // for each text its class, or a negative number
};

// The same texts and lessons give the same classifier. Once made, it is safe to share between threads.
class WordClassifier {
 public:
  WordClassifier(std::span<const std::string_view> texts, std::span<const Lesson> lessons);

  // For each lesson, the logarithm of each class's probability. A class that no text had gets next to none.
  std::vector<std::vector<double>> log_probabilities(std::string_view text) const;

 private:
  struct Model {
    std::size_t classes = 0;
    std::vector<std::int32_t> seen;  // the classes that have weights
    std::vector<float> weights;      // a row for the bias, and then one for each feature
  };

  static Model train(std::span<const FeatureVector> vectors, const Lesson& lesson);
  static std::vector<double> apply(const Model& model, const FeatureVector& vector);

  TextFeatures features_;
  std::vector<Model> models_;
};

}  // namespace assay
