// The blocks of layers.h again, on the kernels of kernels/cpu/. They work in place, in memory that they
// reuse.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/cpu/packed_matrix.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/cpu_rows.h"
#include "runners/libtorch/models/weights.h"

namespace assay::libtorch {

// Empty for an undefined tensor.
std::vector<float> floats_of(const at::Tensor& tensor);

// In the precision that `weights` were opened for.
cpu::PackedMatrix pack(const Linear& linear, const Weights& weights, cpu::Gate gate = cpu::Gate::kNone);

// A layer reads `rows` of each sequence, and gives results for `kept`: the same object, or some of those
// rows.
struct CpuLayerInput {
  std::int64_t sequences;
  const CpuRows& rows;
  const CpuRows& kept;
  float* store;
  std::int64_t slots;  // of the store

  // Moves the kept rows of [sequences * rows, width] to its front.
  void keep(float* values, std::int64_t width) const;
};

// A mixer writes every row to the cache, and returns what its output matrix is to take for the kept ones.
class CpuAttention {
 public:
  CpuAttention(const LayerSpec& layer, const Architecture& model, Weights& weights, AttentionKernel kernel);
  const float* operator()(const float* states, const CpuLayerInput& input) const;
  const cpu::PackedMatrix& input_matrix() const { return query_key_value_; }

 private:
  void prepare_row(float* heads, std::int64_t row, const CpuLayerInput& input) const;

  HeadShape heads_;
  std::size_t type_;
  std::int64_t own_keys_;
  bool rotates_;
  bool norms_values_;
  bool is_eager_;
  float epsilon_;
  float scale_;
  cpu::PackedMatrix query_key_value_;
  std::vector<float> query_norm_, key_norm_;  // may be empty
};

class CpuConvolution {
 public:
  CpuConvolution(const ConvolutionSpec& spec, const Architecture& model, Weights& weights);
  const float* operator()(const float* states, const CpuLayerInput& input) const;
  const cpu::PackedMatrix& input_matrix() const { return input_; }

 private:
  std::int64_t width_;
  cpu::PackedMatrix input_;
  std::vector<float> taps_;
  std::vector<float> bias_;
};

class CpuLayer {
 public:
  CpuLayer(const LayerSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel);

  // `states` is [sequences * rows, width], and then starts with [sequences * kept, width].
  void operator()(float* states, const CpuLayerInput& input) const;

  std::vector<const cpu::PackedMatrix*> matrices() const;

 private:
  const float* normed(const float* states, std::int64_t rows, const std::vector<float>& weight) const;
  void add_product(const cpu::PackedMatrix& matrix, const float* input, std::int64_t rows,
                   const std::vector<float>& norm, float* states) const;

  std::int64_t width_;
  float epsilon_;
  float residual_scale_;
  std::vector<float> mixer_norm_;
  std::variant<CpuAttention, CpuConvolution> mixer_;
  cpu::PackedMatrix mixer_output_;
  std::vector<float> feed_forward_norm_;
  cpu::PackedMatrix gate_and_up_;
  cpu::PackedMatrix down_;
  std::vector<float> mixer_output_norm_, feed_forward_output_norm_;  // may be empty
  float output_scale_;
};

}  // namespace assay::libtorch
