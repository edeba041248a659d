// Gemma 4 has no encoders: patches and audio frames are projected straight into the decoder's width.
#pragma once

#include <cstdint>
#include <string>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/media/media_config.h"
#include "runners/libtorch/models/weights.h"

namespace assay::libtorch {

// An RMS norm without a weight, then a matrix. This is all that audio goes through.
class Projection {
 public:
  Projection(Weights& weights, const std::string& module, std::int64_t inputs, std::int64_t outputs,
             double epsilon);

  // [tokens, inputs], on any device and in any type, to [tokens, outputs].
  at::Tensor operator()(const at::Tensor& rows) const;

 private:
  Linear matrix_;
  at::Tensor ones_;
  double epsilon_;
};

class PatchEmbedder {
 public:
  PatchEmbedder(Weights& weights, const VisionConfig& config, std::int64_t outputs);

  // [rows, columns, values], on any device and in any type, to [rows * columns, outputs]. Throws InputError
  // for a grid that is longer than the table of positions.
  at::Tensor operator()(const at::Tensor& patches) const;

 private:
  class LayerNorm {
   public:
    LayerNorm(Weights& weights, const std::string& name, std::int64_t width);
    at::Tensor operator()(const at::Tensor& input) const;

   private:
    at::Tensor weight_;
    at::Tensor bias_;
  };

  std::string module_;
  LayerNorm patch_norm_;
  Linear dense_;
  LayerNorm dense_norm_;
  at::Tensor positions_;  // [positions, 2, width]: for a column, then for a row
  LayerNorm position_norm_;
  Projection projection_;
};

}  // namespace assay::libtorch
