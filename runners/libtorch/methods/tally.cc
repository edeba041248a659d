#include "runners/libtorch/methods/tally.h"

#include <algorithm>
#include <cstdint>

#include "runners/libtorch/kernels/operators.h"

namespace assay::libtorch {

void Tally::add(const at::Tensor& states, std::span<const Prediction> predictions) {
  if (predictions.empty()) return;
  const std::int64_t vocabulary = decoder_->architecture().vocabulary_size;
  const std::int64_t piece =
      even_piece(states.size(0), std::max<std::int64_t>(1, decoder_->options().limits.logits / vocabulary));
  auto next = predictions.begin();
  for (std::int64_t first = 0; first < states.size(0); first += piece) {
    Indices places;
    for (; next != predictions.end() && next->output < first + piece; ++next) {
      places.push_back(((next->output - first) * vocabulary) + next->token);
      owners_.push_back(next->candidate);
    }
    const at::Tensor log_probabilities =
        decoder_->logits(states.slice(0, first, first + piece)).log_softmax(-1);
    terms_.push_back(pick(log_probabilities.flatten(), 0, index_tensor(places, states.device())));
  }
}

std::vector<double> Tally::added_to(std::vector<double> sums) const {
  if (terms_.empty()) return sums;
  const at::Tensor terms = at::cat(terms_).cpu();
  const auto* term = terms.const_data_ptr<float>();
  for (const std::int64_t owner : owners_) sums[owner] += *term++;
  return sums;
}

}  // namespace assay::libtorch
