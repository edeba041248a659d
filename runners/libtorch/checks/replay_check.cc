#include "runners/libtorch/checks/replay_check.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "harness/protocol/tolerance.h"
#include "runners/libtorch/checks/probe.h"

namespace assay::libtorch {

DeviceCheck check_replays(const Decoder& decoder) {
  // The fewest rows that take the shape, and so the most padding, through its last key.
  std::vector<PassShape> shapes = decoder.replayed_shapes();
  const auto rows_of = [all = shapes](PassShape shape) {
    std::int64_t rows = 1;
    for (const PassShape other : all) {
      if (other.rows < shape.rows) rows = std::max(rows, other.rows + 1);
    }
    return std::min(rows, shape.keys - 1);
  };
  const auto start_of = [&](PassShape shape) { return shape.keys - rows_of(shape); };
  std::ranges::sort(shapes, std::greater(), start_of);

  const TokenIds text = probe_tokens(start_of(shapes.front()), decoder.architecture().vocabulary_size);
  Cache prefix = decoder.empty_cache(std::ssize(text));
  decoder.extend({text}, prefix);

  double deviation = 0;
  for (const PassShape shape : shapes) {
    prefix.rewind(start_of(shape));
    Pass branches;
    for (std::int64_t row = 0; row < rows_of(shape); ++row) {
      branches.tokens.push_back(text[(shape.keys + row) % std::ssize(text)]);
      branches.positions.push_back(prefix.length() + (row % 4));
      branches.outputs.push_back(row);
    }
    const auto states_in = [&](Cache cache) { return decoder.forward(branches, cache); };
    const at::Tensor plain = states_in(prefix.fork(1, rows_of(shape)));
    const at::Tensor replayed = states_in(decoder.fork(prefix, rows_of(shape)));
    deviation = worse(deviation, relative_error(replayed, plain));
  }
  return verdict("replayed passes equal plain passes", deviation,
                 state_tolerance(name_of(decoder.options().dtype)));
}

}  // namespace assay::libtorch
