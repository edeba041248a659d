// Texts as TF-IDF vectors over their words and characters, as docs/methods.md specifies them.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "harness/text/bridge/linear.h"

namespace assay {

// Ascending by index. The words' half and the characters' half each have length 1, or are empty.
using FeatureVector = std::vector<AssayFeature>;

// Safe to share between threads.
class TextFeatures {
 public:
  // Keeps the commonest features of `texts`, up to `most`.
  TextFeatures(std::span<const std::string_view> texts, std::size_t most);

  FeatureVector of(std::string_view text) const;
  std::size_t size() const { return weights_.size(); }

 private:
  std::size_t most_bytes_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> index_by_gram_;
  std::vector<float> weights_;
};

}  // namespace assay
