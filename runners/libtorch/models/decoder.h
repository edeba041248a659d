// The one decoder that runs every architecture.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/linear.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/layers.h"
#include "runners/libtorch/models/pass.h"
#include "runners/libtorch/models/weights.h"
#include "runners/libtorch/work_limits.h"

namespace assay::libtorch {

struct DecoderOptions {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  AttentionKernel attention = AttentionKernel::kSdpa;
  MatrixKernel matrices = MatrixKernel::kPlain;
  Limits limits;
};

// Holds no state between calls, and never reads a value back from the device. Callers check ids and lengths.
class Decoder {
 public:
  // Throws InputError for a model that is damaged or not implemented.
  static Decoder load(const std::filesystem::path& folder, const DecoderOptions& options);

  const Architecture& architecture() const { return model_; }
  const DecoderOptions& options() const { return options_; }
  const std::string& stored_types() const { return stored_types_; }

  Cache empty_cache(std::int64_t capacity) const;

  // The last layer's states for the pass's outputs, [batch * outputs, width]; undefined if it has none.
  at::Tensor forward(const Pass& pass, Cache& cache) const;

  // Appends plain text, in as many passes as the limits ask for, and returns its last token's state.
  at::Tensor extend(std::span<const TokenId> tokens, Cache& cache) const;

  // From states to float32, [rows, vocabulary].
  at::Tensor logits(const at::Tensor& states) const;

 private:
  // What the layers of one type, full or sliding, have in common.
  struct LayerType {
    std::int64_t window = Ancestry::kNoWindow;
    at::Tensor frequencies;
  };

  Decoder(Architecture model, Weights& weights, const DecoderOptions& options);

  std::size_t type_of(std::size_t layer) const { return model_.layers[layer].slides ? 1 : 0; }
  Queries plan_queries(const Ancestry& ancestry, const Indices& rows, std::int64_t window) const;
  Queries::Block plan_block(const Ancestry& ancestry, std::span<const std::int64_t> slots,
                            std::int64_t window) const;

  Architecture model_;
  DecoderOptions options_;
  at::Tensor embedding_;
  std::vector<Layer> layers_;
  at::Tensor final_norm_;
  Linear head_;
  at::Tensor embedding_scale_;  // undefined for 1
  std::vector<LayerType> types_;
  std::string stored_types_;
};

}  // namespace assay::libtorch
