// Gathers log-probabilities on the device, so that the host waits for it only once.
#pragma once

#include <span>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/methods/token_tree.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {

class Tally {
 public:
  explicit Tally(const Decoder& decoder) : decoder_(&decoder) {}

  // `predictions` name rows of `states`, in ascending order.
  void add(const at::Tensor& states, std::span<const Prediction> predictions);

  // Adds each term so far to its candidate's sum, in the order in which they came.
  std::vector<double> added_to(std::vector<double> sums) const;

 private:
  const Decoder* decoder_;
  std::vector<at::Tensor> terms_;
  Indices owners_;  // the candidate of each term
};

}  // namespace assay::libtorch
