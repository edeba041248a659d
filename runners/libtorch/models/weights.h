// Turns a checkpoint's named tensors into tensors on the device, and accounts for every one of them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "runners/libtorch/aten.h"
#include "runners/libtorch/kernels/operators.h"
#include "runners/libtorch/models/safetensors.h"

namespace assay::libtorch {

// Every failure is an InputError that names the tensor. What is returned does not refer to the files.
class Weights {
 public:
  struct Projection {
    std::string name;
    std::int64_t outputs = 0;
  };

  Weights(const std::filesystem::path& folder, at::TensorOptions options, bool is_int8 = false);

  // The device and the type of what is returned.
  at::TensorOptions options() const { return options_; }
  bool is_int8() const { return is_int8_; }
  bool has(const std::string& name) const { return checkpoint_.contains(name); }

  at::Tensor tensor(const std::string& name, at::IntArrayRef shape);

  // One tensor that the file may hold under either name, or under both if they are equal.
  at::Tensor tied_tensor(const std::string& name, const std::string& other_name, at::IntArrayRef shape);

  // Projections of the same input as one product, their outputs side by side.
  Linear joined(const std::vector<Projection>& projections, std::int64_t inputs, bool bias);

  // For the portable stack: with the values that quantising leaves, if that was asked for.
  at::Tensor quantized(const at::Tensor& matrix) const { return is_int8_ ? rounded_to_int8(matrix) : matrix; }
  Linear linear(const std::vector<Projection>& projections, std::int64_t inputs, bool bias);

  // A tensor that nothing asked for means that the file holds another model than the config describes.
  void reject_unused(const std::vector<std::string>& unread_prefixes) const;

  // The types in which the tensors read so far were stored: "BF16".
  std::string stored_types() const;

 private:
  std::filesystem::path folder_;
  Checkpoint checkpoint_;
  at::TensorOptions options_;
  bool is_int8_;
  std::set<std::string> used_;
};

}  // namespace assay::libtorch
