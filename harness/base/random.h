// Seeded draws that are the same on every platform, which the standard library's are not.
// docs/methods.md specifies them, and stored runs depend on them: they can never change.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

// FNV-1a in 64 bits. With `hash`, it goes on from that of the bytes before.
inline std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t hash = 0xCBF29CE484222325U) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return hash;
}

// SplitMix64 (Steele, Lea and Flood, 2014).
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  // From 0 to bound - 1: the high 64 bits of next() times bound.
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64U);
  }

  // Fisher-Yates, from the last item down.
  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t count = items.size(); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace assay
