#include "runners/libtorch/methods/device_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "harness/protocol/tolerance.h"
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
  return {ids({504, 1296, 314, 335, 260, 3252, 284, 357, 553, 441, 719, 1038}),
          {{ids({476, 1245}), ids({1799, 2629})},
           {ids({476, 1245}), ids({1799, 2629, 1002})},
           {ids({476, 2058}), ids({1799})},
           {ids({}), ids({990, 327})}}};
}

// The log-probabilities after each of the last `count` tokens, from one pass that starts with nothing cached.
at::Tensor uncached_log_probabilities(const Decoder& decoder, const TokenIds& tokens, std::int64_t count) {
  Pass pass = Pass::run_of(0, std::ssize(tokens));
  pass.tokens = tokens;
  pass.outputs.assign(pass.positions.end() - count, pass.positions.end());
  Cache cache = decoder.empty_cache(std::ssize(tokens));
  return decoder.logits(decoder.forward(pass, cache)).log_softmax(-1).cpu();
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

// Unlike std::max, this keeps a NaN.
double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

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

DeviceCheck verdict(std::string name, double deviation, double tolerance) {
  return {std::move(name), deviation <= tolerance,
          std::isfinite(deviation) ? std::optional(deviation) : std::nullopt, tolerance};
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

}  // namespace

std::vector<DeviceCheck> check_device(const Decoder& decoder) {
  const double tolerance = tolerance_for(decoder.options());
  const auto [prompt, candidates] = make_probe(decoder.architecture().vocabulary_size);

  Cache prefix = decoder.empty_cache(std::ssize(prompt));
  decoder.extend({std::span(prompt).first(prompt.size() - 1)}, prefix);
  const Pending pending{std::span(prompt).last(1)};
  Scores tree = score_by_tree(decoder, prefix, pending, candidates);
  Scores forked = score_by_forking(decoder, prefix, pending, candidates);
  // With no rows to spare, so that even this small tree grows over several passes.
  Limits narrow = decoder.options().limits;
  narrow.step_rows = 0;
  Scores searched = score_by_search(decoder.with_limits(narrow), prefix, pending, candidates,
                                    std::array<std::size_t, 2>{3, 1});
  std::vector<double> expected;
  expected.reserve(candidates.size());
  for (const Candidate& candidate : candidates)
    expected.push_back(uncached_score(decoder, prompt, candidate));
  double change = 0;
  for (Scores* scores : {&tree, &forked, &searched})
    change = worse(change, cache_change(prefix, std::move(scores->prompt)));

  const TokenIds forced = joined({prompt.back()}, input_tokens(candidates[1]));
  Cache cache = prefix.fork(1, std::ssize(forced));
  std::vector<at::Tensor> steps;
  for (const TokenId& token : forced) {
    steps.push_back(decoder.logits(decoder.extend({std::span(&token, 1)}, cache)));
  }
  const at::Tensor cached = at::cat(steps).cpu();
  const at::Tensor uncached =
      uncached_log_probabilities(decoder, joined(prompt, input_tokens(candidates[1])), std::ssize(forced));

  return {
      verdict("logits are finite", largest_difference(cached, cached), 0),
      verdict("tree scores equal uncached scores", deviation_of(tree, expected), tolerance),
      verdict("forked scores equal uncached scores", deviation_of(forked, expected), tolerance),
      verdict("searched scores equal or bound uncached scores", deviation_of(searched, expected), tolerance),
      verdict("scoring leaves the prompt's cache unchanged", change, 0),
      verdict("cached and uncached logits agree", largest_difference(cached.log_softmax(-1), uncached),
              tolerance)};
}

}  // namespace assay::libtorch
