#include "runners/libtorch/models/fixed_stack.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <numeric>
#include <utility>

#include "harness/base/strings.h"

namespace assay::libtorch {

FixedStack::FixedStack(const Architecture& model, Weights& weights, const DecoderOptions& options)
    : PortableStack(model, weights, options) {
  try {
    capture(model, options);
  } catch (const std::exception& error) {
    fault_ = split(error.what(), '\n').front();
    buffers_.clear();
    space_.reset();
  }
}

void FixedStack::capture(const Architecture& model, const DecoderOptions& options) {
  const at::TensorOptions values = at::device(options.device).dtype(options.dtype);
  const at::TensorOptions integers = values.dtype(at::kLong);
  const std::int64_t lines = PassTables::row_lines(type_count(), model.convolution_taps);
  const std::int64_t slot_bytes = Cache(store_shapes(model), 1, 0, values).bytes_per_slot();
  for (const std::int64_t rows : options.fixed_rows) {
    const at::Tensor states = at::zeros({1, rows, model.width}, values);
    for (const std::int64_t keys : options.fixed_keys) {
      if (keys * slot_bytes > options.limits.fork_bytes) continue;
      buffers_.push_back({{rows, keys},
                          states,
                          at::zeros({lines, rows}, integers),
                          at::zeros({PassTables::kKeyLines, keys}, integers)});
    }
  }
  TORCH_CHECK(!buffers_.empty(), "the model's cache is too large for any fixed shape");
  const Cache& space = space_.emplace(store_shapes(model), 1, buffers_.back().shape.keys + 1, values);

  std::vector<Work> passes;
  passes.reserve(buffers_.size());
  for (const Buffers& buffers : buffers_) {
    passes.emplace_back([this, &buffers, &space, layers = model.layers.size()] {
      const std::vector<Block> whole = {{.count = buffers.shape.rows, .keys = buffers.shape.keys}};
      apply(buffers.states, plan(buffers.row_table, buffers.key_table, std::vector(type_count(), whole)),
            space, 0, layers);
    });
  }
  replays_ = options.capture(passes);
}

Cache FixedStack::fork(const Cache& prefix, std::int64_t room) const {
  const auto holds_it = [&](const Buffers& buffers) { return buffers.shape.keys >= prefix.length() + room; };
  const auto fitting = std::ranges::find_if(buffers_, holds_it);
  if (fitting == buffers_.end() || !space_ || space_->is_lent()) return prefix.fork(1, room);
  return prefix.fork_into(*space_, room, fitting->shape.keys);
}

at::Tensor FixedStack::forward(at::Tensor states, const Trip& trip) const {
  const std::int64_t count = std::ssize(trip.pass.positions);
  const auto buffers = std::ranges::find_if(buffers_, [&](const Buffers& each) {
    return each.shape.rows >= count && each.shape.keys >= trip.ancestry.slot_of(count);
  });
  if (buffers == buffers_.end() || trip.observe || !space_ || !trip.cache.lies_in(*space_)) {
    return PortableStack::forward(std::move(states), trip);
  }

  // Padding sees what the last row sees, and writes to a slot that nothing reads.
  const auto [height, keys] = buffers->shape;
  const PassTables tables = tables_of(trip);
  Indices rows(height, count - 1);
  std::iota(rows.begin(), rows.begin() + count, 0);
  Indices row_table = tables.row_table(rows);
  std::ranges::fill(std::span(row_table).subspan((PassTables::kSlot * height) + count, height - count),
                    buffers_.back().shape.keys);
  upload(row_table, buffers->row_table);
  upload(tables.key_table(keys), buffers->key_table);
  buffers->states.narrow(1, 0, count).copy_(states);
  buffers->states.slice(1, count).zero_();

  replays_[buffers - buffers_.begin()]();
  if (trip.pass.outputs.empty()) return {};
  const at::Tensor results = buffers->states[0];
  return height == 1 ? results.clone() : pick(results, 0, index_tensor(trip.pass.outputs, results.device()));
}

std::vector<PassShape> FixedStack::replayed_shapes() const {
  std::vector<PassShape> shapes(buffers_.size());
  std::ranges::transform(buffers_, shapes.begin(), &Buffers::shape);
  return shapes;
}

std::map<std::string, std::string> FixedStack::details() const {
  std::map<std::string, std::string> details = PortableStack::details();
  details["cuda_graphs"] = fault_.empty() ? counted(buffers_.size(), "shape") : "off: " + fault_;
  return details;
}

}  // namespace assay::libtorch
