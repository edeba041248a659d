#include "runners/libtorch/checks/float32_comparison.h"

#include <algorithm>
#include <cmath>

#include "harness/protocol/tolerance.h"
#include "runners/libtorch/checks/probe.h"
#include "runners/libtorch/models/safetensors.h"

namespace assay::libtorch {
namespace {

constexpr std::int64_t kComparedTokens = 32;

struct Probed {
  std::vector<at::Tensor> states;  // by depth, from the decoder's input on
  at::Tensor log_probabilities;
};

// With a `leader`, each layer and the head take its input, so that no inherited error hides their own.
Probed run_probe(const Decoder& decoder, const Probed* leader = nullptr) {
  Probed probed;
  const auto observe = [&](std::size_t depth, const at::Tensor& states) {
    probed.states.push_back(states.cpu().to(at::kDouble));
    if (leader != nullptr) states.copy_(leader->states[depth]);
  };
  const TokenIds tokens = probe_tokens(kComparedTokens, decoder.architecture().vocabulary_size);
  probed.log_probabilities = uncached_log_probabilities(decoder, tokens, kComparedTokens, observe);
  return probed;
}

double head_error(const Probed& found, const Probed& exact) {
  return found.log_probabilities.sub(exact.log_probabilities).abs().mean().item<double>();
}

double allowed_for(double own_rounding, double least) {
  return std::isfinite(own_rounding) ? std::max(kRoundingAllowance * own_rounding, least) : least;
}

}  // namespace

std::int64_t comparison_bytes(const std::filesystem::path& folder) {
  std::int64_t values = 0;
  for (const auto& [name, tensor] : open_checkpoint(folder)) values += c10::multiply_integers(tensor.shape);
  return values * kComparisonBytesPerWeight;
}

std::vector<DeviceCheck> compare_with_float32(const Decoder& decoder, const std::filesystem::path& folder) {
  const DecoderOptions& options = decoder.options();
  const Probed found = run_probe(decoder);
  const auto on_cpu = [&](at::ScalarType dtype) {
    return run_probe(Decoder::load(folder, {.dtype = dtype, .attention = options.attention}), &found);
  };
  const Probed exact = on_cpu(at::kFloat);
  const Probed rounded = options.dtype == at::kFloat ? exact : on_cpu(options.dtype);

  // The layer that comes closest to its tolerance speaks for all.
  double deviation = 0;
  double tolerance = kFloat32StateTolerance;
  for (std::size_t depth = 0; depth < exact.states.size() && !std::isnan(deviation); ++depth) {
    const double error = relative_error(found.states[depth], exact.states[depth]);
    const double allowed =
        allowed_for(relative_error(rounded.states[depth], exact.states[depth]), kFloat32StateTolerance);
    if (error / allowed <= deviation / tolerance) continue;
    deviation = error;
    tolerance = allowed;
  }
  return {verdict("each layer agrees with float32 on the CPU", deviation, tolerance),
          verdict("log-probabilities agree with float32 on the CPU", head_error(found, exact),
                  allowed_for(head_error(rounded, exact), kFloat32Tolerance))};
}

}  // namespace assay::libtorch
