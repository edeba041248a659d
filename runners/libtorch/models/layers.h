// The blocks that every architecture is made of. States are [batch, rows, width].
#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/pass_tables.h"
#include "runners/libtorch/models/weights.h"

namespace assay::libtorch {

// The rows for which a layer gives a result, and what each of them may see. Made once for a pass.
struct Queries {
  at::Tensor rows;                                   // undefined for all of them
  std::vector<std::pair<Block, at::Tensor>> blocks;  // each with its mask, [count, keys], if it needs one
  at::Tensor history;  // [taps, queries]: for each convolution tap, oldest first, the slot that is read

  at::Tensor select(const at::Tensor& states) const {
    return rows.defined() ? pick(states, 1, rows) : states;
  }
};

struct LayerInput {
  // The layer's part of the cache, to which every row is written, or that of `keys_from`.
  const at::Tensor& store;
  const at::Tensor& slots;
  const Rotation& rotation;
  const Queries& queries;
};

// A mixer lets rows see earlier ones, and returns the input of its output(). With no queries it only writes
// to the cache, and returns nothing.
class Attention {
 public:
  Attention(const AttentionSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel,
            const HeadShape& heads);

  at::Tensor operator()(const at::Tensor& states, const LayerInput& input) const;
  const Linear& output() const { return output_; }

 private:
  at::Tensor attend_in_blocks(const at::Tensor& queries, const LayerInput& input) const;

  HeadShape heads_;
  std::int64_t own_keys_;  // the key heads that it computes: none if it reads another layer's
  bool keys_are_values_;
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
  const Linear& output() const { return output_; }

 private:
  Linear input_;
  Linear output_;
  at::Tensor taps_;  // float32, [taps, 1, width]
  at::Tensor bias_;
};

class Layer {
 public:
  Layer(const LayerSpec& spec, const Architecture& model, Weights& weights, AttentionKernel kernel);

  // The new states of the queries; undefined if there are none. If every row is one, that is `states`,
  // overwritten.
  at::Tensor operator()(const at::Tensor& states, const LayerInput& input) const;

 private:
  // Adds a block's output to `states`. `norm` may be undefined.
  void add(const at::Tensor& states, const Linear& output, const at::Tensor& input,
           const at::Tensor& norm) const;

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
