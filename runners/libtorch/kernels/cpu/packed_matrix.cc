#include "runners/libtorch/kernels/cpu/packed_matrix.h"

#include <hwy/base.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runners/libtorch/kernels/cpu/product.h"
#include "runners/libtorch/kernels/cpu/tasks.h"
#include "runners/libtorch/kernels/cpu/weight_memory.h"

namespace assay::libtorch::cpu {
namespace {

using Layout = PackedMatrix::Layout;

std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
float from_bfloat16(std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); }

bool fits_bfloat16(float weight) { return (bits_of(weight) & 0xFFFFU) == 0; }
bool fits_float16(float weight) {
  return std::abs(weight) <= 65504 && hwy::F32FromF16(hwy::F16FromF32(weight)) == weight;
}

Storage storage_for(std::span<const float> weights, Precision precision) {
  if (precision == Precision::kInt8) return Storage::kInt8;
  if (std::ranges::all_of(weights, fits_bfloat16)) {
    const bool in_pairs = precision == Precision::kBfloat16 && has_bfloat16_products();
    return in_pairs ? Storage::kBfloat16Pairs : Storage::kBfloat16;
  }
  return std::ranges::all_of(weights, fits_float16) ? Storage::kFloat16 : Storage::kFloat32;
}

std::int64_t bytes_of_a_column(Storage storage, std::int64_t inputs) {
  if (storage == Storage::kInt8) return pieces_of(inputs, kInt8Block) * (kInt8Block + 2);
  if (storage == Storage::kBfloat16Pairs) return pieces_of(inputs, 2) * 4;
  return inputs * (storage == Storage::kFloat32 ? 4 : 2);
}

// The least bfloat16 with which every weight fits in 127 steps. It is not finite if a weight is not.
std::uint16_t int8_scale_of(std::span<const float> block) {
  std::uint32_t largest = 0;
  for (const float weight : block) largest = std::max(largest, bits_of(std::abs(weight)));
  const std::uint32_t least = bits_of(std::bit_cast<float>(largest) / 127);
  return static_cast<std::uint16_t>(std::min((least + 0xFFFFU) >> 16U, 0x7FC0U));
}

// The weights of one output.
class Column {
 public:
  Column(const Layout& layout, std::int64_t panel, std::int64_t column)
      : panel_(static_cast<std::byte*>(layout.weights.get()) + (panel * layout.panel_bytes)),
        storage_(layout.storage),
        width_(2 * layout.lanes),
        column_(column),
        interleaved_((2 * (column % layout.lanes)) + (column / layout.lanes)) {}

  void write(std::span<const float> weights) const {
    const auto each = [&](const auto& put) {
      for (std::int64_t input = 0; input < std::ssize(weights); ++input) put(input, weights[input]);
    };
    switch (storage_) {
      case Storage::kFloat32:
        each([&](std::int64_t input, float weight) { plain<float>(input) = weight; });
        break;
      case Storage::kFloat16:
        each([&](std::int64_t input, float weight) {
          plain<hwy::float16_t>(input) = hwy::F16FromF32(weight);
        });
        break;
      case Storage::kBfloat16:
      case Storage::kBfloat16Pairs:
        each([&](std::int64_t input, float weight) { bfloat16(input) = bits_of(weight) >> 16U; });
        break;
      case Storage::kInt8:
        for (std::int64_t first = 0; first < std::ssize(weights); first += kInt8Block) {
          quantize(first, weights.subspan(first, std::min(kInt8Block, std::ssize(weights) - first)));
        }
    }
  }

  float read(std::int64_t input) const {
    if (storage_ == Storage::kFloat32) return plain<float>(input);
    if (storage_ == Storage::kFloat16) return hwy::F32FromF16(plain<hwy::float16_t>(input));
    if (storage_ != Storage::kInt8) return from_bfloat16(bfloat16(input));
    return static_cast<float>(steps(input)) * from_bfloat16(scale(input));
  }

 private:
  void quantize(std::int64_t input, std::span<const float> block) const {
    const float step = from_bfloat16(scale(input) = int8_scale_of(block));
    if (step == 0 || !std::isfinite(step)) return;
    for (const float weight : block) steps(input++) = static_cast<std::int8_t>(std::lrint(weight / step));
  }

  template <typename T>
  T& at(std::int64_t index, std::int64_t bytes_before = 0) const {
    return reinterpret_cast<T*>(panel_ + bytes_before)[index];
  }
  template <typename T>
  T& plain(std::int64_t input) const {
    return at<T>((input * width_) + column_);
  }
  std::int64_t paired(std::int64_t input) const {
    return (2 * ((input / 2 * width_) + column_)) + (input % 2);
  }
  std::uint16_t& bfloat16(std::int64_t input) const {
    return at<std::uint16_t>(storage_ == Storage::kBfloat16 ? (input * width_) + interleaved_
                                                            : paired(input));
  }
  std::int64_t block_start(std::int64_t input) const {
    return input / kInt8Block * (kInt8Block + 2) * width_;
  }
  std::int8_t& steps(std::int64_t input) const {
    return at<std::int8_t>(paired(input % kInt8Block), block_start(input));
  }
  std::uint16_t& scale(std::int64_t input) const {
    return at<std::uint16_t>(interleaved_, block_start(input) + (kInt8Block * width_));
  }

  std::byte* panel_;
  Storage storage_;
  std::int64_t width_;
  std::int64_t column_;
  std::int64_t interleaved_;
};

// The output that a column of a panel holds; -1 for padding.
std::int64_t output_at(const Layout& layout, std::int64_t panel, std::int64_t column) {
  const bool gated = layout.gate != Gate::kNone;
  const std::int64_t side = column / layout.lanes;
  const std::int64_t result = ((gated ? panel : (2 * panel) + side) * layout.lanes) + (column % layout.lanes);
  if (result >= layout.results) return -1;
  return gated ? result + (side * layout.results) : result;
}

}  // namespace

std::string_view name_of(Storage storage) {
  if (storage == Storage::kFloat32) return "float32";
  if (storage == Storage::kFloat16) return "float16";
  return storage == Storage::kInt8 ? "int8" : "bfloat16";
}

PackedMatrix::PackedMatrix(std::span<const float> weights, std::int64_t inputs, std::span<const float> bias,
                           Gate gate, Precision precision)
    : layout_{.inputs = inputs,
              .lanes = vector_lanes(),
              .gate = gate,
              .precision = precision,
              .storage = storage_for(weights, precision)} {
  const std::int64_t outputs = std::ssize(weights) / inputs;
  const std::int64_t columns = 2 * layout_.lanes;
  layout_.results = gate == Gate::kNone ? outputs : outputs / 2;
  layout_.panels = pieces_of(outputs, columns);
  layout_.panel_bytes = columns * bytes_of_a_column(layout_.storage, inputs);
  layout_.weights = allocate_weights(layout_.panels * layout_.panel_bytes);
  if (!bias.empty()) layout_.bias.resize(layout_.panels * columns);
  run_tasks(layout_.panels, [&](std::int64_t panel) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t output = output_at(layout_, panel, column);
      if (output < 0) continue;
      Column(layout_, panel, column).write(weights.subspan(output * inputs, inputs));
      if (!bias.empty()) layout_.bias[(panel * columns) + column] = bias[output];
    }
  });
}

void PackedMatrix::multiply(const float* input, std::int64_t rows, float* output, Write write) const {
  multiply_packed({layout_, input, rows, output, write});
}

void PackedMatrix::copy_row(std::int64_t output, float* row) const {
  const Column column(layout_, output / (2 * layout_.lanes), output % (2 * layout_.lanes));
  for (std::int64_t input = 0; input < layout_.inputs; ++input) row[input] = column.read(input);
}

}  // namespace assay::libtorch::cpu
