#pragma once

#include <vector>

#include "harness/protocol/messages.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

// Runs a small fixed probe by routes that must agree. A check that fails is reported, not thrown.
std::vector<DeviceCheck> check_device(const Decoder& decoder);

}  // namespace assay::libtorch
