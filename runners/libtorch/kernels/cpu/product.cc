#include "runners/libtorch/kernels/cpu/product.h"

#include <algorithm>
#include <numbers>
#include <type_traits>

#include "runners/libtorch/kernels/cpu/scratch.h"
#include "runners/libtorch/kernels/cpu/targets.h"
#include "runners/libtorch/kernels/cpu/tasks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runners/libtorch/kernels/cpu/product.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "runners/libtorch/kernels/cpu/integer_tile-inl.h"
#include "runners/libtorch/kernels/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace assay::libtorch::cpu::HWY_NAMESPACE {
namespace {

// Both gates are x * sigmoid(something).
HWY_INLINE Vector gated(Vector x, Gate gate) {
  constexpr float kToBaseTwo = -std::numbers::log2e_v<float>;
  constexpr float kGelu = kToBaseTwo * 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const Vector factor = gate == Gate::kSilu ? hn::Set(kFloats, kToBaseTwo)
                                            : hn::MulAdd(hn::Mul(x, x), hn::Set(kFloats, kGelu * 0.044715F),
                                                         hn::Set(kFloats, kGelu));
  return hn::Div(x, hn::Add(hn::Set(kFloats, 1), power_of_two(hn::Mul(x, factor))));
}

HWY_INLINE void write_vector(Vector value, const Product& product, std::int64_t row, std::int64_t column) {
  const std::int64_t room = product.matrix.results - column;
  if (room <= 0) return;
  float* const to = product.output + (row * product.matrix.results) + column;
  if (HWY_LIKELY(room >= kLanes)) {
    hn::StoreU(product.write == Write::kAdd ? hn::Add(value, hn::LoadU(kFloats, to)) : value, kFloats, to);
  } else {
    hn::StoreN(product.write == Write::kAdd ? hn::Add(value, hn::LoadN(kFloats, to, room)) : value, kFloats,
               to, room);
  }
}

// Bias, gate and residual are applied while the sums are still in the nearest cache.
HWY_INLINE void finish(const Product& product, std::int64_t row, std::int64_t panel, const float* sums) {
  const PackedMatrix::Layout& matrix = product.matrix;
  Vector left;
  Vector right;
  load_pair(sums, left, right);
  if (!matrix.bias.empty()) {
    left = hn::Add(left, hn::LoadU(kFloats, &matrix.bias[panel * kPanel]));
    right = hn::Add(right, hn::LoadU(kFloats, &matrix.bias[(panel * kPanel) + kLanes]));
  }
  if (matrix.gate != Gate::kNone) {
    write_vector(hn::Mul(gated(left, matrix.gate), right), product, row, panel * kLanes);
  } else {
    write_vector(left, product, row, panel * kPanel);
    write_vector(right, product, row, (panel * kPanel) + kLanes);
  }
}

struct Range {
  std::int64_t first;
  std::int64_t end;
};

// A product, with its inputs as the tiles take them.
template <typename Stored>
struct Work {
  const Product& product;  // NOLINT: lives for one call
  Scalars inputs;
  std::int64_t depth;

  Panels<Stored> panels_from(std::int64_t panel, std::int64_t apart = 1) const {
    const std::int64_t size = product.matrix.panel_bytes / std::int64_t{sizeof(Stored)};
    return {static_cast<const Stored*>(product.matrix.weights.get()) + (panel * size), size / depth,
            apart * size};
  }
};

template <typename Stored>
void multiply_block(const Work<Stored>& work, Range rows, Range panels) {
  constexpr int kRows = HWY_ARCH_ARM_A64 && std::is_same_v<Stored, Int8Block> ? kTileRows / 2 : kTileRows;
  HWY_ALIGN float sums[kRows * kPanel];
  for (std::int64_t row = rows.first; row < rows.end; row += kRows) {
    const std::int64_t count = std::min<std::int64_t>(kRows, rows.end - row);
    for (std::int64_t panel = panels.first; panel < panels.end; ++panel) {
      multiply_rows<Stored, kRows>(work.inputs.from_row(row), count, work.panels_from(panel), work.depth,
                                   sums, false);
      for (std::int64_t i = 0; i < count; ++i) finish(work.product, row + i, panel, sums + (i * kPanel));
    }
  }
}

// Few rows are bound by memory. A core reads fastest along several long runs of it at once.
template <typename Stored, int kRows, int kStreams>
void stream_block(const Work<Stored>& work, Range panels) {
  const std::int64_t apart = (panels.end - panels.first) / kStreams;
  HWY_ALIGN float sums[kRows * kStreams * kPanel];
  for (std::int64_t panel = panels.first; panel < panels.first + apart; ++panel) {
    multiply_tile<kRows, kStreams>(work.inputs, work.panels_from(panel, apart), work.depth, sums, false);
    for (int i = 0; i < kRows * kStreams; ++i) {
      finish(work.product, i / kStreams, panel + (i % kStreams * apart), sums + (i * kPanel));
    }
  }
  multiply_block(work, {0, kRows}, {panels.first + (kStreams * apart), panels.end});
}

// As many for each thread, and none with more than `most` panels.
std::int64_t tasks_for(std::int64_t panels, std::int64_t most) {
  return std::min(panels, pieces_of(panels, most * thread_count()) * thread_count());
}

template <int kRows, int kStreams, typename Stored>
void stream(const Work<Stored>& work) {
  constexpr std::int64_t kLongestRun = 64;  // in panels: the head is shared out in many pieces
  const std::int64_t all = work.product.matrix.panels;
  const std::int64_t tasks = tasks_for(all, kLongestRun * kStreams);
  run_tasks(tasks, [&](std::int64_t task) {
    stream_block<Stored, kRows, kStreams>(work, {task * all / tasks, (task + 1) * all / tasks});
  });
}

// A task's weights stay in the second-level cache while its rows pass over them.
template <typename Stored>
void multiply_in_blocks(const Work<Stored>& work) {
  constexpr std::int64_t kBlockBytes = 256 << 10;
  constexpr std::int64_t kBlockRows = 192;
  const Product& product = work.product;
  const std::int64_t all = product.matrix.panels;
  const std::int64_t most = std::max<std::int64_t>(1, kBlockBytes / product.matrix.panel_bytes);
  const std::int64_t across = tasks_for(all, most);
  const std::int64_t down = pieces_of(product.rows, kBlockRows);
  const std::int64_t rows = pieces_of(product.rows, down * kTileRows) * kTileRows;
  run_tasks(across * down, [&](std::int64_t task) {
    const std::int64_t first = task / across * rows;
    const std::int64_t block = task % across;
    multiply_block(work, {first, std::min(first + rows, product.rows)},
                   {block * all / across, (block + 1) * all / across});
  });
}

template <typename Stored>
void multiply(const Work<Stored>& work) {
  switch (work.product.rows) {
    case 1:
      stream<1, kLanes == 16 ? 8 : 4>(work);
      break;
    case 2:
      stream<2, 3>(work);
      break;
    case 3:
      stream<3, 2>(work);
      break;
    default:
      multiply_in_blocks(work);
      break;
  }
}

// Rounds a row to `Narrow`, and leaves it in that type or widens it again. It writes whole vectors.
template <typename Narrow, typename Kept>
void round_row(const float* row, std::int64_t count, float* words) {
  const hn::Rebind<Narrow, Floats> narrow;
  for (std::int64_t i = 0; i < count; i += kLanes) {
    const auto rounded =
        hn::DemoteTo(narrow, HWY_LIKELY(i + kLanes <= count) ? hn::LoadU(kFloats, row + i)
                                                             : hn::LoadN(kFloats, row + i, count - i));
    if constexpr (std::is_same_v<Kept, float>) {
      Vector wide = hn::PromoteTo(kFloats, rounded);
      if constexpr (HWY_ARCH_X86 && kLanes == 4 && std::is_same_v<Narrow, hwy::float16_t>) {
        // Without F16C, Highway widens infinity and NaN to large numbers.
        wide = hn::IfThenElse(hn::Le(hn::Abs(wide), hn::Set(kFloats, 65504)), wide, hn::NaN(kFloats));
      }
      hn::StoreU(wide, kFloats, words + i);
    } else {
      hn::StoreU(rounded, narrow, reinterpret_cast<Narrow*>(words) + i);
    }
  }
}

// Each row of the input through `convert`, which writes a 16-bit number or a float for each value.
Scalars converted(const Product& product, void (*convert)(const float*, std::int64_t, float*),
                  std::int64_t bytes) {
  thread_local Scratch memory;
  const std::int64_t count = product.matrix.inputs;
  const std::int64_t stride = (pieces_of(count, kInt8Block) * kInt8Block * bytes / 4) + kLanes;
  float* const rows = memory.floats(product.rows * stride);
  for_each_row(product.rows, [&](std::int64_t row) {
    convert(product.input + (row * count), count, rows + (row * stride));
  });
  return {rows, stride, 1};
}

Scalars float_inputs(const Product& product) {
  const Precision precision = product.matrix.precision;
  if (precision == Precision::kFloat32) return {product.input, product.matrix.inputs, 1};
  return converted(product,
                   precision == Precision::kBfloat16 ? round_row<hwy::bfloat16_t, float>
                                                     : round_row<hwy::float16_t, float>,
                   4);
}

void multiply_packed(const Product& product) {
  const std::int64_t inputs = product.matrix.inputs;
  switch (product.matrix.storage) {
    case Storage::kFloat32:
      multiply<float>({product, float_inputs(product), inputs});
      break;
    case Storage::kFloat16:
      multiply<hwy::float16_t>({product, float_inputs(product), inputs});
      break;
    case Storage::kBfloat16:
      multiply<std::uint32_t>({product, float_inputs(product), inputs});
      break;
    case Storage::kInt8:
      multiply<Int8Block>({product, converted(product, quantize_row, 2), pieces_of(inputs, kInt8Block)});
      break;
    case Storage::kBfloat16Pairs:
#if HWY_NATIVE_DOT_BF16
      multiply<Bfloat16Pair>({product, converted(product, round_row<hwy::bfloat16_t, hwy::bfloat16_t>, 2),
                              pieces_of(inputs, 2)});
#endif
      break;
  }
}

bool has_bfloat16_products() { return HWY_NATIVE_DOT_BF16 != 0; }

std::int64_t vector_lanes() { return kLanes; }

std::int64_t target() { return HWY_TARGET; }

}  // namespace
}  // namespace assay::libtorch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace assay::libtorch::cpu {

HWY_EXPORT(multiply_packed);
HWY_EXPORT(has_bfloat16_products);
HWY_EXPORT(vector_lanes);
HWY_EXPORT(target);

void multiply_packed(const Product& product) {
  if (product.rows > 0) HWY_DYNAMIC_DISPATCH(multiply_packed)(product);
}

bool has_bfloat16_products() { return HWY_DYNAMIC_DISPATCH(has_bfloat16_products)(); }

std::int64_t vector_lanes() { return HWY_DYNAMIC_DISPATCH(vector_lanes)(); }

std::string instruction_set() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()); }

}  // namespace assay::libtorch::cpu
#endif
