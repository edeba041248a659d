#pragma once

#include <algorithm>
#include <cstdint>

namespace assay::libtorch {

// How work is cut up so that its memory stays bounded. The defaults suit a CPU.
struct Limits {
  std::int64_t pass_rows = 1024;      // tokens that go through the layers together
  std::int64_t attention_rows = 256;  // queries in one attention call, which skips the keys after them
  std::int64_t logits = 6 << 20;      // values that come out of the head together
  std::int64_t fork_bytes = std::int64_t{512} << 20;  // copies of the cache that are alive together
  std::int64_t step_rows = 8;  // a pass of this many costs little more than a pass of one

  // Masks grow with rows times keys, so passes shrink behind a long prompt.
  std::int64_t rows_behind(std::int64_t keys) const {
    return std::min(pass_rows, std::max<std::int64_t>(64, (8 << 20) / std::max<std::int64_t>(keys, 1)));
  }
};

// A GPU pays for each call and has bandwidth to spare.
inline constexpr Limits kGpuLimits{.pass_rows = 4096,
                                   .attention_rows = 4096,
                                   .logits = 64 << 20,
                                   .fork_bytes = std::int64_t{2} << 30,
                                   .step_rows = 256};

}  // namespace assay::libtorch
