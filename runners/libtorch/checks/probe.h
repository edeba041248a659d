// What the device checks share: their text, and how they measure and judge.
#pragma once

#include <cstdint>
#include <string>

#include "harness/protocol/messages.h"
#include "runners/libtorch/aten.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

// Always the same. The first 12 are a sentence to SmolLM2, and the rest are noise.
TokenIds probe_tokens(std::int64_t count, std::int64_t vocabulary);

// After each of the last `count` tokens, from one plain pass that starts with nothing cached. On the CPU.
at::Tensor uncached_log_probabilities(const Decoder& decoder, const TokenIds& tokens, std::int64_t count,
                                      const Observer& observe = {});

// The mean, over the rows, of the distance between the two to the length of the expected one.
double relative_error(const at::Tensor& found, const at::Tensor& expected);

// Unlike std::max, this keeps a NaN.
double worse(double a, double b);

DeviceCheck verdict(std::string name, double deviation, double tolerance);

}  // namespace assay::libtorch
