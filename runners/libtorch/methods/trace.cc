#include "runners/libtorch/methods/trace.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "harness/base/errors.h"
#include "runners/libtorch/methods/generation.h"
#include "runners/libtorch/models/cache.h"

namespace assay::libtorch {
namespace {

std::span<const float> values_of(const at::Tensor& host) {
  return {host.const_data_ptr<float>(), static_cast<std::size_t>(host.numel())};
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

std::vector<TokenLogit> best_of(std::span<const float> logits, std::int64_t count) {
  std::vector<TokenLogit> all;
  all.reserve(logits.size());
  for (const float logit : logits) all.push_back({static_cast<TokenId>(all.size()), logit});
  std::vector<TokenLogit> best(std::min<std::int64_t>(count, std::ssize(all)));
  std::ranges::partial_sort_copy(all, best, [](const TokenLogit& a, const TokenLogit& b) {
    return a.logit != b.logit ? a.logit > b.logit : a.token < b.token;
  });
  return best;
}

TraceStep trace_step(const Decoder& decoder, Pending pending, Cache& cache, std::int64_t best,
                     std::int64_t step) {
  const std::int64_t first_position = cache.length();
  std::vector<std::vector<at::Tensor>> passes_by_depth(decoder.architecture().layers.size() + 1);
  const at::Tensor last = decoder.extend(pending, cache, [&](std::size_t depth, const at::Tensor& states) {
    passes_by_depth[depth].push_back(states.flatten(0, 1).cpu().clone());
  });

  TraceStep traced;
  for (const std::vector<at::Tensor>& passes : passes_by_depth) {
    const at::Tensor states = at::cat(passes).to(at::kFloat).contiguous();
    if (!all_finite(values_of(states))) {
      throw EnvironmentError(
          "the states after {} of the layers are not finite at new token {}; try --dtype float32",
          traced.layers.size(), step + 1);
    }
    traced.layers.push_back(fingerprint_of(values_of(states), states.size(1), first_position));
  }
  const at::Tensor logits = decoder.logits(last).cpu().contiguous();
  if (!all_finite(values_of(logits))) fail_on_logits_that_are_not_finite(step);
  traced.best = best_of(values_of(logits), best);
  return traced;
}

}  // namespace

std::vector<TraceStep> trace_greedily(const Decoder& decoder, Pending prompt, std::int64_t steps,
                                      std::int64_t best) {
  Cache cache = decoder.empty_cache(std::ssize(prompt.tokens) + steps);
  std::vector<TraceStep> traced = {trace_step(decoder, prompt, cache, best, 0)};
  for (std::int64_t step = 1; step < steps; ++step) {
    const TokenIds token = {traced.back().best.front().token};
    traced.push_back(trace_step(decoder, {token}, cache, best, step));
  }
  return traced;
}

}  // namespace assay::libtorch
