// The tensors that both stacks make in the same way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/weights.h"

namespace assay::libtorch {

at::Tensor load_embedding(const Architecture& model, Weights& weights);

// A norm's weight as rms_norm takes it; undefined for an empty name.
at::Tensor load_norm(const std::string& name, std::int64_t width, const Architecture& model,
                     Weights& weights);

// In float32, [taps, width].
at::Tensor load_taps(const ConvolutionSpec& spec, const Architecture& model, Weights& weights);

// The query's, then those of the key and the value if the layer has them; or the one that holds all three.
std::vector<Weights::Projection> attention_inputs(const AttentionSpec& spec, const HeadShape& heads);

// The gate's and then the up projection's, or the one that holds both.
std::vector<Weights::Projection> feed_forward_inputs(const FeedForwardSpec& spec);

// In float32 on the CPU, one for each pair of values that the rope covers.
at::Tensor rope_frequencies(const RopeSpec& rope, std::int64_t head_width);

}  // namespace assay::libtorch
