// The arithmetic behind PackedMatrix.
#pragma once

#include <cstdint>

#include "runners/libtorch/kernels/cpu/packed_matrix.h"

namespace assay::libtorch::cpu {

struct Product {
  const PackedMatrix::Layout& matrix;  // NOLINT: lives for one call
  const float* input;
  std::int64_t rows;
  float* output;
  Write write;
};

std::int64_t vector_lanes();

// Whether the processor multiplies pairs of bfloat16 faster than two float32.
bool has_bfloat16_products();

void multiply_packed(const Product& product);

}  // namespace assay::libtorch::cpu
