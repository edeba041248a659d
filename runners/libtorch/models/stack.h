// A model's weights and the arithmetic on them, from the embedding to the head.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/cpu/tasks.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/pass.h"
#include "runners/libtorch/models/weights.h"
#include "runners/libtorch/work_limits.h"

namespace assay::libtorch {

struct DecoderOptions {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  AttentionKernel attention = AttentionKernel::kSdpa;
  bool tuned = false;  // only where has_tuned_kernels()
  Limits limits;
  bool is_int8 = false;  // only in float32
};

inline bool has_tuned_kernels(at::Device device) { return device.is_cpu() && cpu::has_threads(); }

// Is shown the states of every row of a pass after `depth` layers, from 0 on: [batch, rows, width].
using Observer = std::function<void(std::size_t depth, const at::Tensor& states)>;

// A pass that the cache has admitted.
struct Trip {
  const Pass& pass;
  const Ancestry& ancestry;
  std::span<const Group> groups;
  const Cache& cache;
  const Observer& observe;
};

class Stack {
 public:
  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  virtual ~Stack() = default;

  // The scaled rows of the embedding table, [rows, width].
  virtual at::Tensor look_up(const Indices& rows) const = 0;

  // From the pass's embeddings, which it may overwrite, to what Decoder::forward returns.
  virtual at::Tensor forward(at::Tensor states, const Trip& trip) const = 0;

  virtual at::Tensor logits(const at::Tensor& states) const = 0;

  // Appends one token, given by its row of the table, and allocates nothing. The logits last until this
  // thread's next call. A stack that has no such path does nothing and returns none.
  virtual std::span<const float> step(std::int64_t /*row*/, Cache& /*cache*/) const { return {}; }

  // For the record: how the weights are kept, and what multiplies by them.
  virtual std::map<std::string, std::string> details() const = 0;
};

// In plain ATen operators, for every device and type. It is the test oracle of the other.
std::unique_ptr<Stack> load_portable_stack(const Architecture& model, Weights& weights,
                                           const DecoderOptions& options);

// In the kernels of kernels/cpu/. Whatever the dtype, its states and its cache are float32.
std::unique_ptr<Stack> load_cpu_stack(const Architecture& model, Weights& weights,
                                      const DecoderOptions& options);

}  // namespace assay::libtorch
