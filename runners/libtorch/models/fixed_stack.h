// The portable stack, with its short passes padded to a few fixed shapes. Such a pass reads and writes only
// buffers that never move, so it is captured once, as the model loads, and then replayed in one launch.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runners/libtorch/models/portable_stack.h"

namespace assay::libtorch {

class FixedStack final : public PortableStack {
 public:
  // If `options.capture` fails, every pass is a plain one, and details() says why.
  FixedStack(const Architecture& model, Weights& weights, const DecoderOptions& options);

  // Only a cache from here has its passes replayed, and only one such cache exists at a time.
  Cache fork(const Cache& prefix, std::int64_t room) const override;
  at::Tensor forward(at::Tensor states, const Trip& trip) const override;
  std::vector<PassShape> replayed_shapes() const override;
  std::map<std::string, std::string> details() const override;

 private:
  struct Buffers {
    PassShape shape;
    at::Tensor states;
    at::Tensor row_table;
    at::Tensor key_table;
  };

  void capture(const Architecture& model, const DecoderOptions& options);

  std::vector<Buffers> buffers_;  // by rows and then keys, ascending
  std::optional<Cache> space_;    // of the most keys, and one more slot for padding to write to
  std::vector<Work> replays_;     // one for each of `buffers_`
  std::string fault_;
};

}  // namespace assay::libtorch
