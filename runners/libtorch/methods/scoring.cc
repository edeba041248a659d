#include "runners/libtorch/methods/scoring.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/methods/tally.h"
#include "runners/libtorch/methods/token_tree.h"

namespace assay::libtorch {
namespace {

std::int64_t longest_input(std::span<const Candidate> candidates) {
  std::int64_t longest = 0;
  for (const Candidate& candidate : candidates) {
    longest =
        std::max<std::int64_t>(longest, std::ssize(candidate.context) + std::ssize(candidate.value) - 1);
  }
  return longest;
}

// Padding comes after a candidate's tokens, which therefore never see it.
void score_batch(const Decoder& decoder, const Cache& prompt, std::span<const Candidate> batch,
                 std::int64_t first_candidate, Tally& tally) {
  const std::int64_t rows = longest_input(batch);
  if (rows == 0) return;
  Pass pass = Pass::run_of(prompt.length(), rows);
  for (std::int64_t row = 0; row < rows; ++row) pass.outputs.push_back(row);

  Indices predicting;
  std::vector<Prediction> predictions;
  for (std::int64_t index = 0; index < std::ssize(batch); ++index) {
    TokenIds padded = input_tokens(batch[index]);
    padded.resize(rows);
    pass.tokens.insert(pass.tokens.end(), padded.begin(), padded.end());
    std::int64_t row = std::ssize(batch[index].context) - 1;
    for (const TokenId token : batch[index].value) {
      if (row >= 0) {
        predictions.push_back({std::ssize(predicting), token, first_candidate + index});
        predicting.push_back((index * rows) + row);
      }
      ++row;
    }
  }
  Cache copies = prompt.fork(std::ssize(batch), rows);
  const at::Tensor states = decoder.forward(pass, copies);
  tally.add(pick(states, 0, index_tensor(predicting, states.device())), predictions);
}

}  // namespace

Scores score_by_tree(const Decoder& decoder, const Cache& prefix, Pending pending,
                     std::span<const Candidate> candidates) {
  const std::int64_t prompt_length = prefix.length() + std::ssize(pending.tokens);
  const std::vector<TreePass> passes =
      plan_token_tree(prefix.length(), pending.tokens, candidates,
                      decoder.options().limits.rows_behind(prompt_length), decoder.groups_of(pending.media));
  std::int64_t slots = 0;
  for (const TreePass& planned : passes) {
    slots =
        std::max<std::int64_t>(slots, planned.pass.positions.front() + std::ssize(planned.pass.positions));
  }

  Cache cache = decoder.fork(prefix, slots - prefix.length());
  Tally tally(decoder);
  for (const auto& [pass, predictions] : passes) {
    tally.add(decoder.forward(pass, cache, pending.media), predictions);
  }
  cache.rewind(prompt_length);
  return {tally.added_to(std::vector<double>(candidates.size())), std::move(cache)};
}

Scores score_by_forking(const Decoder& decoder, const Cache& prefix, Pending pending,
                        std::span<const Candidate> candidates) {
  Cache prompt = decoder.fork(prefix, std::ssize(pending.tokens));
  std::vector<Prediction> straight_after_prompt;
  for (std::int64_t index = 0; index < std::ssize(candidates); ++index) {
    if (candidates[index].context.empty())
      straight_after_prompt.push_back({0, candidates[index].value[0], index});
  }
  Tally tally(decoder);
  tally.add(decoder.extend(pending, prompt), straight_after_prompt);

  const Limits& limits = decoder.options().limits;
  const std::int64_t rows = std::max<std::int64_t>(1, longest_input(candidates));
  const std::int64_t slots = prompt.length() + rows;
  const std::int64_t fitting =
      std::min(limits.fork_bytes / (slots * prompt.bytes_per_slot()), limits.rows_behind(slots) / rows);
  const std::int64_t batch = even_piece(std::ssize(candidates), std::max<std::int64_t>(1, fitting));
  for (std::int64_t first = 0; first < std::ssize(candidates); first += batch) {
    const std::int64_t count = std::min<std::int64_t>(batch, std::ssize(candidates) - first);
    score_batch(decoder, prompt, candidates.subspan(first, count), first, tally);
  }
  return {tally.added_to(std::vector<double>(candidates.size())), std::move(prompt)};
}

}  // namespace assay::libtorch
