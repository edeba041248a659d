// Work that is recorded once and then launched whole.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace assay::libtorch {

// Launches operators on tensors that never move, and reads no value on the host.
using Work = std::function<void()>;

// Returns what does each of `works` again, one at a time. It may run them first, and may throw.
using Capture = std::vector<Work>(std::span<const Work> works);

// As CUDA graphs on the current device, through the module beside the program.
Capture capture_cuda_graphs;

}  // namespace assay::libtorch

// All that the module exports.
extern "C" assay::libtorch::Capture* assay_cuda_capture();
