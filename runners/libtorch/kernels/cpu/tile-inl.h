// The innermost product, which weight matrices and attention share. Compiled once for each instruction set.
#if defined(ASSAY_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_TILE_INL_H
#undef ASSAY_TILE_INL_H
#else
#define ASSAY_TILE_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstdint>
#include <numbers>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace assay::libtorch::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

inline constexpr Floats kFloats;
inline constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);

// A panel is two vectors wide, and a tile as tall as the registers allow: 16 of them, or 32.
inline constexpr std::int64_t kPanel = 2 * kLanes;
inline constexpr int kTileRows = HWY_ARCH_ARM_A64 || kLanes == 16 ? 12 : 6;

HWY_INLINE void load_pair(const float* from, Vector& left, Vector& right) {
  left = hn::LoadU(kFloats, from);
  right = hn::LoadU(kFloats, from + kLanes);
}

// Each word holds two bfloat16, which widen with one instruction each: the left vector's in its low half.
HWY_INLINE void load_pair(const std::uint32_t* from, Vector& left, Vector& right) {
  const hn::RebindToUnsigned<Floats> words;
  const auto both = hn::LoadU(words, from);
  left = hn::BitCast(kFloats, hn::ShiftLeft<16>(both));
  right = hn::BitCast(kFloats, hn::And(both, hn::Set(words, 0xFFFF0000U)));
}

HWY_INLINE void load_pair(const hwy::float16_t* from, Vector& left, Vector& right) {
  const hn::Rebind<hwy::float16_t, Floats> halves;
  left = hn::PromoteTo(kFloats, hn::LoadU(halves, from));
  right = hn::PromoteTo(kFloats, hn::LoadU(halves, from + kLanes));
}

template <typename Stored>
HWY_INLINE Vector multiply_add(const Stored* /*kind*/, Vector a, Vector b, Vector sum) {
  return hn::MulAdd(a, b, sum);
}

#if HWY_NATIVE_DOT_BF16
// Two steps of depth in the place of one float, in the weights and the scalars alike.
struct Bfloat16Pair {
  float word;
};

HWY_INLINE void load_pair(const Bfloat16Pair* from, Vector& left, Vector& right) {
  load_pair(&from->word, left, right);
}

HWY_INLINE Vector multiply_add(const Bfloat16Pair* /*kind*/, Vector a, Vector b, Vector sum) {
  const hn::Repartition<hwy::bfloat16_t, Floats> halves;
  Vector unused = hn::Zero(kFloats);
  return hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(halves, a), hn::BitCast(halves, b), sum, unused);
}
#endif

// A matrix whose values are spread over a vector one at a time, so that any layout will do.
struct Scalars {
  const float* data;
  std::int64_t row_stride;
  std::int64_t depth_stride;

  Scalars from_row(std::int64_t row) const { return {data + (row * row_stride), row_stride, depth_stride}; }
};

template <typename Stored>
struct Panels {
  const Stored* data;
  std::int64_t depth_stride;
  std::int64_t panel_stride = 0;
};

// Lets weights arrive from memory while earlier ones are multiplied. That saves a third of a pass of 8 rows
// with AVX-512, but slows a decode step with AVX2.
template <int kStreams>
HWY_INLINE void fetch_ahead_of(const void* weights) {
  if constexpr (kLanes == 16) hwy::Prefetch(static_cast<const char*>(weights) + (4096 / kStreams));
}

// out[row][panel][column] = the sum over `depth` of a * b, added to what is there if `accumulate`. Every sum
// runs in order of depth, so a row's result does not depend on the rows that come with it.
template <int kRows, int kPanels, typename Stored>
HWY_NOINLINE void multiply_tile(const Scalars& a, const Panels<Stored>& b, std::int64_t depth, float* out,
                                bool accumulate) {
  constexpr int kSums = 2 * kRows * kPanels;
  Vector sums[kSums];
  HWY_UNROLL(24)
  for (int i = 0; i < kSums; ++i)
    sums[i] = accumulate ? hn::LoadU(kFloats, out + (i * kLanes)) : hn::Zero(kFloats);

  const float* scalars = a.data;
  const Stored* pairs = b.data;
  HWY_UNROLL(4)
  for (std::int64_t step = 0; step < depth; ++step, scalars += a.depth_stride, pairs += b.depth_stride) {
    HWY_UNROLL(4)
    for (int panel = 0; panel < kPanels; ++panel) {
      Vector left;
      Vector right;
      load_pair(pairs + (panel * b.panel_stride), left, right);
      // Attention's floats are in the cache already.
      if constexpr (!std::is_same_v<Stored, float>) fetch_ahead_of<kPanels>(pairs + (panel * b.panel_stride));
      HWY_UNROLL(12)
      for (int row = 0; row < kRows; ++row) {
        const Vector scalar = hn::Set(kFloats, scalars[row * a.row_stride]);
        const int i = 2 * ((row * kPanels) + panel);
        sums[i] = multiply_add(pairs, scalar, left, sums[i]);
        sums[i + 1] = multiply_add(pairs, scalar, right, sums[i + 1]);
      }
    }
  }
  HWY_UNROLL(24)
  for (int i = 0; i < kSums; ++i) hn::StoreU(sums[i], kFloats, out + (i * kLanes));
}

// The same for one panel and any number of rows.
template <typename Stored, int kRows = kTileRows>
HWY_INLINE void multiply_rows(Scalars a, std::int64_t rows, const Panels<Stored>& b, std::int64_t depth,
                              float* out, bool accumulate) {
  for (; rows >= kRows; rows -= kRows, a = a.from_row(kRows), out += kRows * kPanel) {
    multiply_tile<kRows, 1>(a, b, depth, out, accumulate);
  }
  if constexpr (kRows > 1) {
    if (rows > 0)
      multiply_rows<Stored, (kRows > 6 ? kRows - 2 : kRows - 1)>(a, rows, b, depth, out, accumulate);
  }
}

// Replaces each x, which is at most 127, by 2 to its power, within 2 units in the last place. Below -125 that
// is 0, since subnormal numbers are slow on some processors. The steps of several vectors are interleaved,
// because each waits for the one before it.
template <int kCount>
HWY_INLINE void raise_two_to(Vector (&x)[kCount]) {
  const auto set = [](float value) HWY_ATTR { return hn::Set(kFloats, value); };
  const hn::RebindToSigned<Floats> integers;
  // Adding this leaves the nearest integer in the low bits, with a float's exponent bias.
  const Vector shifter = set(12582912.0F + 127);
  Vector fractions[kCount];
  Vector sums[kCount];
  HWY_UNROLL(4)
  for (int i = 0; i < kCount; ++i) {
    const Vector shifted = hn::Add(x[i], shifter);
    const auto vanishes = hn::Lt(x[i], set(-125));
    fractions[i] = hn::IfThenZeroElse(vanishes, hn::Sub(x[i], hn::Sub(shifted, shifter)));
    x[i] =
        hn::IfThenZeroElse(vanishes, hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(integers, shifted))));
    sums[i] = set(1.5403530e-4F);
  }
  // Taylor's series of exp(fraction * ln 2).
  HWY_UNROLL(6)
  for (const float term :
       {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 2.4022651e-1F, std::numbers::ln2_v<float>, 1.0F}) {
    HWY_UNROLL(4)
    for (int i = 0; i < kCount; ++i) sums[i] = hn::MulAdd(sums[i], fractions[i], set(term));
  }
  HWY_UNROLL(4)
  for (int i = 0; i < kCount; ++i) x[i] = hn::Mul(x[i], sums[i]);
}

HWY_INLINE Vector power_of_two(Vector x) {
  const Vector most = hn::Set(kFloats, 127);
  Vector one[] = {hn::IfThenElse(hn::Gt(x, most), most, x)};
  raise_two_to(one);
  return one[0];
}

}  // namespace assay::libtorch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
