#include "runners/libtorch/models/cache.h"

#include <algorithm>
#include <utility>

#include "runners/libtorch/kernels/operators.h"

namespace assay::libtorch {
namespace {

constexpr std::int64_t kSlots = 2;  // a store's dimension

}  // namespace

Cache::Cache(std::vector<StoreShape> shapes, std::int64_t batch, std::int64_t capacity,
             at::TensorOptions options)
    : shapes_(std::move(shapes)), batch_(batch), capacity_(capacity), options_(options) {
  for (const StoreShape& shape : shapes_) {
    stores_->push_back(at::empty({batch, shape.heads, capacity + 1, shape.width}, options));
    stores_->back().select(kSlots, capacity).zero_();
  }
}

std::int64_t Cache::bytes_per_slot() const {
  std::int64_t values = 0;
  for (const StoreShape& shape : shapes_) values += shape.heads * shape.width;
  return values * static_cast<std::int64_t>(options_.dtype().itemsize());
}

void Cache::rewind(std::int64_t length) {
  TORCH_CHECK(length <= this->length(), "the cache holds fewer than ", length, " tokens");
  if (length > trunk_length_) {
    branch_.resize(length - trunk_length_);
    const at::Tensor slots = index_tensor(branch_, options_.device());
    for (const at::Tensor& store : *stores_) {
      store.slice(kSlots, trunk_length_, length).copy_(pick(store, kSlots, slots));
    }
  }
  trunk_length_ = length;
  branch_.clear();
}

void Cache::admit(const Ancestry& rows, std::int64_t count) {
  TORCH_CHECK(rows.slot_of(count) <= capacity_, "the cache has only ", capacity_, " slots");
  rewind(rows.settled_length());
  trunk_length_ = rows.trunk_length();
  branch_ = rows.last_branch();
}

Cache Cache::fork(std::int64_t batch, std::int64_t room) const {
  return copied_into({shapes_, batch, length() + room, options_});
}

Cache Cache::fork_into(const Cache& space, std::int64_t room, std::int64_t cleared) const {
  Cache copy = space;
  copy.capacity_ = length() + room;
  for (const at::Tensor& store : *copy.stores_) store.slice(kSlots, 0, cleared).zero_();
  return copied_into(std::move(copy));
}

Cache Cache::copied_into(Cache copy) const {
  copy.trunk_length_ = length();
  const std::vector<at::Tensor> from = reachable();
  const std::vector<at::Tensor> to = copy.reachable();
  for (std::size_t layer = 0; layer < from.size(); ++layer) to[layer].copy_(from[layer]);
  return copy;
}

std::vector<at::Tensor> Cache::reachable() const {
  TORCH_CHECK(branch_.empty(), "the cache must be rewound after a tree");
  std::vector<at::Tensor> views;
  views.reserve(stores_->size());
  for (std::size_t layer = 0; layer < stores_->size(); ++layer) {
    views.push_back(
        store(layer).slice(kSlots, length() - std::min(length(), shapes_[layer].reach), length()));
  }
  return views;
}

}  // namespace assay::libtorch
