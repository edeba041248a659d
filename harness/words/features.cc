#include "harness/words/features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "harness/base/interrupt.h"
#include "harness/base/random.h"
#include "harness/base/strings.h"
#include "harness/table/cells.h"

namespace assay {
namespace {

constexpr std::size_t kLongestCharacterGram = 5;
// A large pool is read less deeply, which bounds the memory.
constexpr std::size_t kBytesOfAllTexts = 20'000'000;
constexpr std::size_t kFewestBytesOfAText = 400;
constexpr std::size_t kMostBytesOfAText = 8'000;

using Grams = std::vector<std::uint64_t>;

// A gram is a hash, whose last bit says whether it is one of words.
bool is_of_words(std::uint64_t gram) { return (gram & 1U) != 0; }

bool is_in_a_word(char c) {
  return !is_ascii(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

void add_word_grams(std::string_view text, Grams& grams) {
  std::uint64_t last = 0;
  while (!text.empty()) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_in_a_word));
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.empty()) continue;
    grams.push_back(hash_bytes(word) | 1U);
    if (last != 0) grams.push_back(hash_bytes(word, hash_bytes(" ", last)) | 1U);
    last = hash_bytes(word);
  }
}

// `word` has a space at each end. A lone character counts only outside ASCII, where it may be a word.
void add_character_grams(std::string_view word, Grams& grams) {
  for (std::size_t start = 0; start < word.size(); ++start) {
    if (continues_a_character(word[start])) continue;
    std::size_t characters = 0;
    for (std::size_t end = start + 1; end <= word.size() && characters < kLongestCharacterGram; ++end) {
      if (end < word.size() && continues_a_character(word[end])) continue;
      ++characters;
      if (end - start > 1) grams.push_back(hash_bytes(word.substr(start, end - start)) << 1U);
    }
  }
}

// Sorted, each as often as it comes.
Grams grams_of(std::string_view text, std::size_t most_bytes) {
  while (most_bytes < text.size() && most_bytes > 0 && continues_a_character(text[most_bytes])) --most_bytes;
  std::string plain = " " + folded(text.substr(0, most_bytes)) + " ";
  // Phones curl what a keyboard types straight.
  for (const auto& [curly, straight] :
       {std::pair("’", "'"), std::pair("‘", "'"), std::pair("“", "\""), std::pair("”", "\"")})
    plain = replace_all(plain, curly, straight);
  Grams grams;
  add_word_grams(plain, grams);
  for (std::size_t at = 0, end = plain.find(' ', 1); end != kNowhere; at = end, end = plain.find(' ', at + 1))
    add_character_grams(std::string_view(plain).substr(at, end + 1 - at), grams);
  std::ranges::sort(grams);
  return grams;
}

}  // namespace

TextFeatures::TextFeatures(std::span<const std::string_view> texts, std::size_t most)
    : most_bytes_(std::clamp(kBytesOfAllTexts / (texts.size() + 1), kFewestBytesOfAText, kMostBytesOfAText)) {
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> texts_by_gram;
  for (const std::string_view text : texts) {
    throw_if_interrupted();
    Grams grams = grams_of(text, most_bytes_);
    grams.erase(std::ranges::unique(grams).begin(), grams.end());
    for (const std::uint64_t gram : grams) ++texts_by_gram[gram];
  }
  std::vector<std::pair<std::uint32_t, std::uint64_t>> ranked;
  ranked.reserve(texts_by_gram.size());
  for (const auto& [gram, count] : texts_by_gram) ranked.emplace_back(count, gram);
  std::ranges::sort(ranked, std::ranges::greater());
  ranked.resize(std::min(ranked.size(), most));
  for (const auto& [count, gram] : ranked) {
    index_by_gram_[gram] = static_cast<std::uint32_t>(weights_.size());
    weights_.push_back(static_cast<float>(1 + std::log(static_cast<double>(texts.size() + 1) / (count + 1))));
  }
}

FeatureVector TextFeatures::of(std::string_view text) const {
  const Grams grams = grams_of(text, most_bytes_);
  std::array<FeatureVector, 2> halves;
  for (auto at = grams.begin(); at != grams.end();) {
    const auto end = std::find_if(at, grams.end(), [&](std::uint64_t gram) { return gram != *at; });
    if (const auto known = index_by_gram_.find(*at); known != index_by_gram_.end()) {
      const float frequency = 1 + std::log(static_cast<float>(end - at));
      halves.at(is_of_words(*at) ? 1 : 0).push_back({known->second, frequency * weights_[known->second]});
    }
    at = end;
  }
  FeatureVector features;
  for (const FeatureVector& half : halves) {
    double squares = 0;
    for (const AssayFeature& feature : half) squares += static_cast<double>(feature.value) * feature.value;
    const auto length = static_cast<float>(std::sqrt(squares));
    for (const AssayFeature& feature : half) features.push_back({feature.index, feature.value / length});
  }
  std::ranges::sort(features, {}, &AssayFeature::index);
  return features;
}

}  // namespace assay
