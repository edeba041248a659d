// A model's weights and the arithmetic on them, from the embedding to the head.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/protocol/tokens.h"
#include "runners/libtorch/aten.h"
#include "runners/libtorch/cuda/graphs.h"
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
  bool tuned = false;  // in the CPU's kernels, only where has_tuned_kernels()
  Limits limits;
  bool is_int8 = false;  // only in float32
  // If there is one, passes are padded to the least of these ascending sizes that holds them, and replayed.
  // Past them a GPU's time goes to arithmetic and not to launches, and padding would add to it.
  std::function<Capture> capture;
  Indices fixed_rows = {1, 16, 32, 64, 128, 256};
  Indices fixed_keys = {256, 512, 1024, 1536, 2048, 3072};
};

struct PassShape {
  std::int64_t rows = 0;
  std::int64_t keys = 0;
};

inline std::string name_of(at::ScalarType dtype) { return std::string(c10::getDtypeNames(dtype).first); }

inline bool has_tuned_kernels(at::Device device) { return device.is_cpu() && cpu::has_threads(); }

// Is shown the states of every row of a pass after `depth` layers, from 0 on: [batch, rows, width]. The next
// layer overwrites them. In the portable stack, if every row is an output, the observer may too, and the pass
// goes on from there.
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

  // One sequence that starts as `prefix`, with `room` free slots, for a method to work on.
  virtual Cache fork(const Cache& prefix, std::int64_t room) const { return prefix.fork(1, room); }

  // From the pass's embeddings, which it may overwrite, to what Decoder::forward returns.
  virtual at::Tensor forward(at::Tensor states, const Trip& trip) const = 0;

  virtual at::Tensor logits(const at::Tensor& states) const = 0;

  // Appends one token, given by its row of the table, and allocates nothing. The logits last until this
  // thread's next call. A stack that has no such path does nothing and returns none.
  virtual std::span<const float> step(std::int64_t /*row*/, Cache& /*cache*/) const { return {}; }

  virtual std::vector<PassShape> replayed_shapes() const { return {}; }

  // For the record: how the weights are kept, and what multiplies by them.
  virtual std::map<std::string, std::string> details() const = 0;
};

// In the kernels of kernels/cpu/. Whatever the dtype, its states and its cache are float32.
std::unique_ptr<Stack> load_cpu_stack(const Architecture& model, Weights& weights,
                                      const DecoderOptions& options);

}  // namespace assay::libtorch
