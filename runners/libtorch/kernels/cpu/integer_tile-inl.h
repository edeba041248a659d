// The innermost product under Precision::kInt8. Compiled once for each instruction set.
#if defined(ASSAY_INTEGER_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_INTEGER_TILE_INL_H
#undef ASSAY_INTEGER_TILE_INL_H
#else
#define ASSAY_INTEGER_TILE_INL_H
#endif

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runners/libtorch/kernels/cpu/packed_matrix.h"
#include "runners/libtorch/kernels/cpu/tasks.h"
#include "runners/libtorch/kernels/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace assay::libtorch::cpu::HWY_NAMESPACE {

using Integers = hn::RebindToSigned<Floats>;
using Shorts = hn::Repartition<std::int16_t, Floats>;

// Of a panel, as Storage::kInt8 lays it out.
struct Int8Block {
  std::int8_t pairs[kInt8Block / 2][2][2 * kLanes];
  std::uint32_t scales[kLanes];
};

// Rounds a row to 16-bit integers, in whole blocks, and puts their scale after them. 8 bits, as in
// llama.cpp's Q8_0, would be faster, but a few large inputs then cost the others most of their precision.
HWY_INLINE void quantize_row(const float* row, std::int64_t count, float* words) {
  const Integers integers;
  const std::int64_t padded = pieces_of(count, kInt8Block) * kInt8Block;
  const auto load = [&](std::int64_t i) HWY_ATTR {
    return HWY_LIKELY(i + kLanes <= count)
               ? hn::LoadU(kFloats, row + i)
               : hn::LoadN(kFloats, row + i, std::max<std::int64_t>(count - i, 0));
  };
  // Compared as integers, a NaN is the largest, and so reaches every result through the scale.
  auto largest = hn::Zero(integers);
  for (std::int64_t i = 0; i < count; i += kLanes)
    largest = hn::Max(largest, hn::BitCast(integers, hn::Abs(load(i))));
  const float scale = std::max(std::bit_cast<float>(hn::ReduceMax(integers, largest)), 1e-30F) / 32767;
  const Vector steps = hn::Set(kFloats, 1 / scale);
  for (std::int64_t i = 0; i < padded; i += kPanel) {
    const auto both = hn::OrderedDemote2To(Shorts(), hn::NearestInt(hn::Mul(load(i), steps)),
                                           hn::NearestInt(hn::Mul(load(i + kLanes), steps)));
    hn::StoreU(hn::BitCast(kFloats, both), kFloats, words + (i / 2));
  }
  words[padded / 2] = scale;
}

HWY_INLINE void add_products(hn::Vec<Shorts> inputs, hn::Vec<Shorts> weights, hn::Vec<Integers>& sum,
                             hn::Vec<Integers>& other) {
  sum = hn::ReorderWidenMulAccumulate(Integers(), inputs, weights, sum, other);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // Without VNNI the addition is an instruction of its own. GCC would put those off, and spill the products.
  asm("" : "+v"(sum.raw));
#endif
}

// As for floats, on rows from quantize_row. `blocks` is the depth. Within a block the sums are exact.
template <int kRows, int kPanels>
HWY_NOINLINE void multiply_tile(const Scalars& a, const Panels<Int8Block>& b, std::int64_t blocks, float* out,
                                bool /*accumulate*/) {
  constexpr int kSums = 2 * kRows * kPanels;
  constexpr std::int64_t kPairs = kInt8Block / 2;
  const Integers integers;
  const hn::Rebind<std::int8_t, Shorts> bytes;
  HWY_UNROLL(24)
  for (int i = 0; i < kSums; ++i) hn::StoreU(hn::Zero(kFloats), kFloats, out + (i * kLanes));

  for (std::int64_t block = 0; block < blocks; ++block) {
    hn::Vec<Integers> sums[kSums];
    hn::Vec<Integers> others[kSums];  // only NEON keeps a part of each sum here
    HWY_UNROLL(24)
    for (int i = 0; i < kSums; ++i) sums[i] = others[i] = hn::Zero(integers);
    const float* words = a.data + (block * kPairs);
    // Whole, or GCC moves the sums through memory.
    HWY_UNROLL(16)
    for (std::int64_t pair = 0; pair < kPairs; ++pair, ++words) {
      HWY_UNROLL(4)
      for (int panel = 0; panel < kPanels; ++panel) {
        const auto& weights = b.data[(panel * b.panel_stride) + block].pairs[pair];
        fetch_ahead_of<kPanels>(&weights);
        const auto left = hn::PromoteTo(Shorts(), hn::LoadU(bytes, weights[0]));
        const auto right = hn::PromoteTo(Shorts(), hn::LoadU(bytes, weights[1]));
        HWY_UNROLL(12)
        for (int row = 0; row < kRows; ++row) {
          const auto inputs = hn::BitCast(Shorts(), hn::Set(kFloats, words[row * a.row_stride]));
          const int i = 2 * ((row * kPanels) + panel);
          add_products(inputs, left, sums[i], others[i]);
          add_products(inputs, right, sums[i + 1], others[i + 1]);
        }
      }
    }
    Vector scales[2 * kPanels];
    HWY_UNROLL(4)
    for (int panel = 0; panel < kPanels; ++panel) {
      load_pair(b.data[(panel * b.panel_stride) + block].scales, scales[2 * panel], scales[(2 * panel) + 1]);
    }
    HWY_UNROLL(24)
    for (int i = 0; i < kSums; ++i) {
      const Vector sum = hn::ConvertTo(kFloats, hn::RearrangeToOddPlusEven(sums[i], others[i]));
      float* const total = out + (i * kLanes);
      hn::StoreU(hn::MulAdd(sum, scales[i % (2 * kPanels)], hn::LoadU(kFloats, total)), kFloats, total);
    }
  }
  for (int i = 0; i < kSums; ++i) {
    const Vector scale = hn::Set(kFloats, a.from_row(i / (2 * kPanels)).data[blocks * kPairs]);
    hn::StoreU(hn::Mul(hn::LoadU(kFloats, out + (i * kLanes)), scale), kFloats, out + (i * kLanes));
  }
}

}  // namespace assay::libtorch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
