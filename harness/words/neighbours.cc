#include "harness/words/neighbours.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

namespace assay {
namespace {

constexpr std::size_t kMostIndexedFeatures = std::size_t{1} << 20U;

}  // namespace

NeighbourIndex::NeighbourIndex(std::span<const std::string_view> texts)
    : size_(texts.size()), features_(texts, kMostIndexedFeatures), texts_by_feature_(features_.size()) {
  for (std::uint32_t text = 0; text < size_; ++text) {
    for (const AssayFeature& feature : features_.of(texts[text]))
      texts_by_feature_[feature.index].push_back({text, feature.value});
  }
}

std::vector<std::size_t> NeighbourIndex::nearest(std::string_view text, std::size_t count) const {
  std::vector<float> similarities(size_);
  for (const AssayFeature& feature : features_.of(text)) {
    for (const AssayFeature& other : texts_by_feature_[feature.index])
      similarities[other.index] += feature.value * other.value;
  }
  std::vector<std::size_t> order(size_);
  std::iota(order.begin(), order.end(), 0);  // NOLINT(modernize-use-ranges): that is C++23
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, size_));
  std::ranges::partial_sort(order, end, {}, [&](std::size_t i) { return std::pair(-similarities[i], i); });
  return {std::make_reverse_iterator(end), order.rend()};
}

}  // namespace assay
