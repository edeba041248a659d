#include "runners/libtorch/models/weights.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "harness/base/errors.h"

namespace assay::libtorch {
namespace {

at::ScalarType scalar_type(const std::string& name, const StoredTensor& stored) {
  switch (stored.type) {
    case StoredType::kFloat32:
      return at::kFloat;
    case StoredType::kBFloat16:
      return at::kBFloat16;
    case StoredType::kFloat16:
      return at::kHalf;
    case StoredType::kOther:
      break;
  }
  throw InputError(R"({}: the tensor "{}" is stored as {}; use weights in F32, BF16 or F16)",
                   stored.file.string(), name, stored.type_name);
}

}  // namespace

Weights::Weights(const std::filesystem::path& folder, at::TensorOptions options, bool is_int8)
    : folder_(folder), checkpoint_(open_checkpoint(folder)), options_(options), is_int8_(is_int8) {}

at::Tensor Weights::tensor(const std::string& name, at::IntArrayRef shape) {
  const auto found = checkpoint_.find(name);
  if (found == checkpoint_.end()) {
    throw InputError(
        R"({}: the tensor "{}" is missing; the weights are not those that config.json describes)",
        folder_.string(), name);
  }
  const StoredTensor& stored = found->second;
  const at::ScalarType type = scalar_type(name, stored);
  if (!shape.equals(stored.shape)) {
    throw InputError(R"({}: the tensor "{}" has the shape {}, but config.json calls for {})",
                     stored.file.string(), name, stored.shape, shape.vec());
  }
  used_.insert(name);
  // Copied, since the format does not promise that a tensor is aligned.
  const at::Tensor host = at::empty(shape, type);
  std::memcpy(host.data_ptr(), stored.bytes.data(), stored.bytes.size());
  return host.to(options_);
}

at::Tensor Weights::tied_tensor(const std::string& name, const std::string& other_name,
                                at::IntArrayRef shape) {
  const auto other = checkpoint_.find(other_name);
  if (other == checkpoint_.end()) return tensor(name, shape);
  if (const auto first = checkpoint_.find(name); first != checkpoint_.end()) {
    if (first->second.bytes != other->second.bytes) {
      throw InputError(R"({}: "{}" differs from "{}", but config.json ties them; untie them or drop one)",
                       other->second.file.string(), other_name, name);
    }
    used_.insert(name);
  }
  return tensor(other_name, shape);
}

Linear Weights::joined(const std::vector<Projection>& projections, std::int64_t inputs, bool bias) {
  std::vector<at::Tensor> matrices;
  std::vector<at::Tensor> biases;
  for (const auto& [name, outputs] : projections) {
    matrices.push_back(tensor(name + ".weight", {outputs, inputs}));
    if (bias) biases.push_back(tensor(name + ".bias", {outputs}));
  }
  return {matrices.size() == 1 ? matrices.front() : at::cat(matrices), bias ? at::cat(biases) : at::Tensor()};
}

Linear Weights::linear(const std::vector<Projection>& projections, std::int64_t inputs, bool bias) {
  const Linear exact = joined(projections, inputs, bias);
  return {quantized(exact.matrix), exact.bias};
}

void Weights::reject_unused(const std::vector<std::string>& unread_prefixes) const {
  const auto is_unread = [&](const std::string& name) {
    return std::ranges::any_of(unread_prefixes,
                               [&](const std::string& prefix) { return name.starts_with(prefix); });
  };
  for (const auto& [name, stored] : checkpoint_) {
    // Old checkpoints saved the rotary frequencies, which follow from the config.
    if (used_.contains(name) || name.ends_with("rotary_emb.inv_freq") || is_unread(name)) continue;
    throw InputError(R"({}: the tensor "{}" is unexpected: config.json describes a model without it)",
                     stored.file.string(), name);
  }
}

std::string Weights::stored_types() const {
  std::set<std::string> types;
  for (const std::string& name : used_) types.insert(checkpoint_.at(name).type_name);
  return fmt::format("{}", fmt::join(types, ", "));
}

}  // namespace assay::libtorch
