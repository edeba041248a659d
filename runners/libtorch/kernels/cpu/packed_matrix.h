// A weight matrix in the order that the processor reads it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay::libtorch::cpu {

// With a gate, the result is gate(first half of the outputs) * second half.
enum class Gate : char { kNone, kSilu, kGeluTanh };

enum class Write : char { kReplace, kAdd };

// What goes into a product. Its sums are float32 in any case.
enum class Precision : char {
  kFloat32,
  kBfloat16,  // inputs are rounded to this type, and the caller has rounded the weights
  kFloat16,   // the same
  kInt8,  // weights become 8-bit integers with a scale for each block, and inputs 16-bit with one for each
          // row
};

// The inputs whose weights share a scale under Precision::kInt8.
inline constexpr std::int64_t kInt8Block = 32;

// How a panel, which is two vectors of outputs, holds its weights.
enum class Storage : char {
  kFloat32,        // for each input, one vector and then the other
  kFloat16,        // the same
  kBfloat16,       // for each input, a word for each lane: the left vector's weight, then the right's
  kBfloat16Pairs,  // as kFloat32, but a word holds the weights of two inputs
  kInt8,           // blocks of such pairs, each followed by its scales as in kBfloat16
};

std::string_view name_of(Storage storage);

// Cheap to copy.
class PackedMatrix {
 public:
  struct Layout {
    std::int64_t inputs = 0;
    std::int64_t results = 0;
    std::int64_t lanes = 0;
    std::int64_t panels = 0;
    std::int64_t panel_bytes = 0;
    Gate gate = Gate::kNone;
    Precision precision = Precision::kFloat32;
    Storage storage = Storage::kFloat32;
    std::shared_ptr<void> weights;
    std::vector<float> bias;  // by panel; may be empty
  };

  // `weights` is [outputs, inputs]. Unless they are to be quantised, they are kept in a 16-bit type if that
  // changes none of them.
  PackedMatrix(std::span<const float> weights, std::int64_t inputs, std::span<const float> bias = {},
               Gate gate = Gate::kNone, Precision precision = Precision::kFloat32);

  std::int64_t results() const { return layout_.results; }
  Storage storage() const { return layout_.storage; }

  // From [rows, inputs] to [rows, results]. A row's bits depend on neither the other rows nor the threads.
  void multiply(const float* input, std::int64_t rows, float* output, Write write = Write::kReplace) const;

  // The weights of one output of a matrix without a gate, so that a tied head can serve as the embedding.
  void copy_row(std::int64_t output, float* row) const;

 private:
  Layout layout_;
};

// The one that the kernels use on this processor: "AVX2".
std::string instruction_set();

}  // namespace assay::libtorch::cpu
