// The texts that are most like a given one, by the cosine of their TF-IDF vectors.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "harness/words/features.h"

namespace assay {

// Safe to share between threads.
class NeighbourIndex {
 public:
  explicit NeighbourIndex(std::span<const std::string_view> texts);

  // Indexes into `texts`, the nearest last. Of equally near ones, the earlier is nearer.
  std::vector<std::size_t> nearest(std::string_view text, std::size_t count) const;

 private:
  std::size_t size_;
  TextFeatures features_;
  std::vector<FeatureVector> texts_by_feature_;  // here an index is a text's
};

}  // namespace assay
