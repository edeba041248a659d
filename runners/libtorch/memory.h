// The most memory that the runner has held for its own model.
#pragma once

#include <c10/core/Device.h>

#include <cstdint>
#include <functional>

#include "harness/protocol/messages.h"

namespace assay::libtorch {

class MemoryMeter {
 public:
  PeakMemory peak(c10::Device device) const;

  // Runs `work`, whose memory then is no part of the peak. Where the system cannot forget its high-water
  // mark, as on macOS, a later peak counts only if it passes that mark.
  void leave_out(const std::function<void()>& work);

 private:
  std::int64_t peak_before_ = 0;
  std::int64_t mark_after_ = 0;
};

}  // namespace assay::libtorch
