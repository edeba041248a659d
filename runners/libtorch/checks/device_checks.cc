#include "runners/libtorch/checks/device_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "harness/protocol/tolerance.h"
#include "runners/libtorch/checks/probe.h"
#include "runners/libtorch/checks/replay_check.h"
#include "runners/libtorch/methods/scoring.h"
#include "runners/libtorch/methods/search.h"
#include "runners/libtorch/methods/token_tree.h"

namespace assay::libtorch {
namespace {

double tolerance_for(const DecoderOptions& options) {
  if (options.is_int8) return kInt8Tolerance;
  if (options.dtype == at::kFloat) return kFloat32Tolerance;
  return options.dtype == at::kHalf ? kFloat16Tolerance : kBfloat16Tolerance;
}

struct Probe {
  TokenIds prompt;
  std::vector<Candidate> candidates;
};

// The tree has siblings, a value that starts another, a branch deeper than a convolution's reach, and a
// value straight after the prompt.
Probe make_probe(std::int64_t vocabulary) {
  const auto ids = [vocabulary](TokenIds tokens) {
    for (TokenId& token : tokens) token = static_cast<TokenId>(token % vocabulary);
    return tokens;
  };
  return {probe_tokens(12, vocabulary),
          {{ids({476, 1245}), ids({1799, 2629})},
           {ids({476, 1245}), ids({1799, 2629, 1002})},
           {ids({476, 2058}), ids({1799})},
           {ids({}), ids({990, 327})}}};
}

TokenIds joined(TokenIds first, const TokenIds& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

double uncached_score(const Decoder& decoder, const TokenIds& prompt, const Candidate& candidate) {
  const at::Tensor rows = uncached_log_probabilities(decoder, joined(prompt, input_tokens(candidate)),
                                                     std::ssize(candidate.value));
  double sum = 0;
  for (std::int64_t row = 0; row < rows.size(0); ++row) sum += rows[row][candidate.value[row]].item<float>();
  return sum;
}

double largest_difference(const at::Tensor& a, const at::Tensor& b) {
  return a.numel() == 0 ? 0 : a.to(at::kFloat).sub(b.to(at::kFloat)).abs().max().item<float>();
}

// A bound may lie any distance above its score.
double deviation_of(const Scores& scores, const std::vector<double>& expected) {
  double deviation = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const double shortfall = expected[index] - scores.log_likelihoods[index];
    deviation =
        worse(deviation, std::ranges::count(scores.bounds, index) > 0 ? shortfall : std::abs(shortfall));
  }
  return deviation;
}

// The state that scoring left for the prompt's first tokens, against a copy from before it.
double cache_change(const Cache& before, Cache after) {
  after.rewind(before.length());
  const std::vector<at::Tensor> expected = before.reachable();
  const std::vector<at::Tensor> found = after.reachable();
  double change = 0;
  for (std::size_t layer = 0; layer < found.size(); ++layer) {
    change = worse(change, largest_difference(expected[layer], found[layer]));
  }
  return change;
}

at::Tensor logits_step_by_step(const Decoder& decoder, const Cache& prefix, const TokenIds& tokens) {
  Cache cache = decoder.fork(prefix, std::ssize(tokens));
  std::vector<at::Tensor> steps;
  for (const TokenId& token : tokens)
    steps.push_back(decoder.logits(decoder.extend({std::span(&token, 1)}, cache)));
  return at::cat(steps).cpu();
}

}  // namespace

std::vector<DeviceCheck> check_device(const Decoder& decoder) {
  const double tolerance = tolerance_for(decoder.options());
  const auto [prompt, candidates] = make_probe(decoder.architecture().vocabulary_size);

  Cache prefix = decoder.empty_cache(std::ssize(prompt));
  decoder.extend({std::span(prompt).first(prompt.size() - 1)}, prefix);
  const Pending pending{std::span(prompt).last(1)};
  std::vector<double> expected;
  expected.reserve(candidates.size());
  for (const Candidate& candidate : candidates)
    expected.push_back(uncached_score(decoder, prompt, candidate));

  // One at a time, since only one cache at a time has its passes replayed.
  double change = 0;
  const auto judge = [&](Scores scores) {
    const double deviation = deviation_of(scores, expected);
    change = worse(change, cache_change(prefix, std::move(scores.prompt)));
    return deviation;
  };
  const double tree = judge(score_by_tree(decoder, prefix, pending, candidates));
  const double forked = judge(score_by_forking(decoder, prefix, pending, candidates));
  // With no rows to spare, so that even this small tree grows over several passes.
  Limits narrow = decoder.options().limits;
  narrow.step_rows = 0;
  const double searched = judge(score_by_search(decoder.with_limits(narrow), prefix, pending, candidates,
                                                std::array<std::size_t, 2>{3, 1}));

  const TokenIds forced = joined({prompt.back()}, input_tokens(candidates[1]));
  const at::Tensor cached = logits_step_by_step(decoder, prefix, forced);
  const at::Tensor uncached =
      uncached_log_probabilities(decoder, joined(prompt, input_tokens(candidates[1])), std::ssize(forced));

  std::vector checks = {verdict("logits are finite", largest_difference(cached, cached), 0),
                        verdict("tree scores equal uncached scores", tree, tolerance),
                        verdict("forked scores equal uncached scores", forked, tolerance),
                        verdict("searched scores equal or bound uncached scores", searched, tolerance),
                        verdict("scoring leaves the prompt's cache unchanged", change, 0),
                        verdict("cached and uncached logits agree",
                                largest_difference(cached.log_softmax(-1), uncached), tolerance)};
  if (!decoder.replayed_shapes().empty()) checks.push_back(check_replays(decoder));
  return checks;
}

}  // namespace assay::libtorch
