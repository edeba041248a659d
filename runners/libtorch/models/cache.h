// What the layers remember of earlier tokens, allocated once.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/models/layer_types.h"
#include "runners/libtorch/models/pass.h"

namespace assay::libtorch {

// Each layer has one store, [batch, heads, slots, width]. A pass writes all its rows, and the cache then
// stands for the text that leads to the last of them. After the usable slots comes one of zeros, which
// Ancestry::kNone picks.
class Cache {
 public:
  Cache(std::vector<StoreShape> shapes, std::int64_t batch, std::int64_t capacity, at::TensorOptions options);
  Cache(Cache&&) = default;
  Cache& operator=(Cache&&) = default;
  Cache& operator=(const Cache&) = delete;
  ~Cache() = default;

  std::int64_t length() const { return trunk_length_ + std::ssize(branch_); }
  std::int64_t batch() const { return batch_; }
  std::int64_t bytes_per_slot() const;
  const at::Tensor& store(std::size_t layer) const { return (*stores_)[layer]; }

  // Keeps the first `length` tokens, each in the slot of its position.
  void rewind(std::int64_t length);

  // Makes room for a pass's rows, which the layers then write.
  void admit(const Ancestry& rows, std::int64_t count);

  // `batch` copies of this one sequence, with `room` free slots. They hold only what later tokens can reach,
  // so they cannot be rewound to before their present length.
  Cache fork(std::int64_t batch, std::int64_t room) const;

  // As fork(1, room), but in the stores of `space`. Its first `cleared` slots are zeroed first, so that a
  // mask may cover them: a mask does not hide a NaN.
  Cache fork_into(const Cache& space, std::int64_t room, std::int64_t cleared) const;
  bool lies_in(const Cache& space) const { return stores_ == space.stores_; }
  bool is_lent() const { return stores_.use_count() > 1; }

  // The part of each store that later tokens can reach, as views.
  std::vector<at::Tensor> reachable() const;

 private:
  Cache(const Cache&) = default;  // shares the stores

  Cache copied_into(Cache copy) const;

  std::vector<StoreShape> shapes_;
  std::int64_t batch_;
  std::int64_t capacity_;
  at::TensorOptions options_;
  std::shared_ptr<std::vector<at::Tensor>> stores_ = std::make_shared<std::vector<at::Tensor>>();
  std::int64_t trunk_length_ = 0;  // tokens that are in the slots of their positions
  Indices branch_;                 // the slots of the rest, which move only if they are needed again
};

}  // namespace assay::libtorch
