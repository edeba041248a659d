#include "runners/libtorch/checks/probe.h"

#include <cmath>
#include <optional>
#include <utility>

namespace assay::libtorch {

TokenIds probe_tokens(std::int64_t count, std::int64_t vocabulary) {
  TokenIds tokens = {504, 1296, 314, 335, 260, 3252, 284, 357, 553, 441, 719, 1038};
  while (std::ssize(tokens) < count) tokens.push_back(((tokens.back() * 75) + 74) % 8191);
  tokens.resize(count);
  for (TokenId& token : tokens) token = static_cast<TokenId>(token % vocabulary);
  return tokens;
}

at::Tensor uncached_log_probabilities(const Decoder& decoder, const TokenIds& tokens, std::int64_t count,
                                      const Observer& observe) {
  Pass pass = Pass::run_of(0, std::ssize(tokens));
  pass.tokens = tokens;
  pass.outputs.assign(pass.positions.end() - count, pass.positions.end());
  Cache cache = decoder.empty_cache(std::ssize(tokens));
  return decoder.logits(decoder.forward(pass, cache, {}, observe)).log_softmax(-1).cpu();
}

double relative_error(const at::Tensor& found, const at::Tensor& expected) {
  const at::Tensor exact = expected.cpu().to(at::kDouble);
  const at::Tensor errors = found.cpu().to(at::kDouble).sub(exact).square().sum(-1);
  // A token's embedding may be all zeros.
  return errors.div(exact.square().sum(-1).clamp_min(1e-30)).sqrt().mean().item<double>();
}

double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

DeviceCheck verdict(std::string name, double deviation, double tolerance) {
  return {std::move(name), deviation <= tolerance,
          std::isfinite(deviation) ? std::optional(deviation) : std::nullopt, tolerance};
}

}  // namespace assay::libtorch
