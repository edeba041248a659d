#pragma once

#include "harness/protocol/messages.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

// Holds a tree in each of the decoder's replayed shapes, of which it has some, to the plain pass.
DeviceCheck check_replays(const Decoder& decoder);

}  // namespace assay::libtorch
