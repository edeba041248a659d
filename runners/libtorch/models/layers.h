// The blocks that every architecture is made of. States are [batch, rows, width].
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/weights.h"

namespace assay::libtorch {

// The rows for which a layer gives a result, and what each of them may see. Made once for a pass.
struct Queries {
  struct Block {
    std::int64_t first = 0;  // among the queries
    std::int64_t count = 0;
    std::int64_t first_key = 0;  // no slot outside this range is seen
    std::int64_t keys = 0;
    at::Tensor mask;  // [count * query heads per key head, keys]; undefined if all are seen
  };

  at::Tensor rows;  // undefined for all of them
  std::int64_t count = 0;
  std::vector<Block> blocks;
  std::vector<at::Tensor> history;  // for each convolution tap, oldest first, the slot that each query reads

  at::Tensor select(const at::Tensor& states) const {
    return rows.defined() ? pick(states, 1, rows) : states;
  }
};

struct LayerInput {
  // The layer's part of the cache, to which every row is written, or that of `keys_from`.
  const at::Tensor& store;
  std::int64_t first_slot;
  const Rotation& rotation;
  const Queries& queries;
};

// A mixer lets rows see earlier ones. With no queries it only writes to the cache, and returns nothing.
class Attention {
 public:
  Attention(const AttentionSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel,
            const HeadShape& heads);

  at::Tensor operator()(const at::Tensor& states, const LayerInput& input) const;

 private:
  at::Tensor attend_in_blocks(const at::Tensor& queries, const LayerInput& input) const;

  HeadShape heads_;
  std::int64_t own_keys_;  // the key heads that it computes: none if it reads another layer's
  bool rotates_;
  bool norms_values_;
  double epsilon_;
  double scale_;
  AttentionKernel kernel_;
  Linear query_key_value_;
  Linear output_;
  at::Tensor head_norms_;  // a row for each query head and each own key head, or undefined
};

class Convolution {
 public:
  Convolution(const ConvolutionSpec& spec, const Architecture& model, Weights& weights);

  at::Tensor operator()(const at::Tensor& states, const LayerInput& input) const;

 private:
  Linear input_;
  Linear output_;
  at::Tensor taps_;  // float32, [taps, width]
  at::Tensor bias_;
};

class Layer {
 public:
  Layer(const LayerSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel);

  // The new states of the queries; undefined if there are none.
  at::Tensor operator()(const at::Tensor& states, const LayerInput& input) const;

 private:
  // What a block adds to the states. It may overwrite `output`, and `norm` may be undefined.
  at::Tensor term_of(const at::Tensor& output, const at::Tensor& norm) const;

  double epsilon_;
  double residual_scale_;
  Activation activation_;
  at::Tensor mixer_norm_;
  std::variant<Attention, Convolution> mixer_;
  at::Tensor feed_forward_norm_;
  Linear gate_and_up_;
  Linear down_;
  at::Tensor mixer_output_norm_;  // these three may be undefined
  at::Tensor feed_forward_output_norm_;
  at::Tensor output_scale_;
};

}  // namespace assay::libtorch
