#include "runners/libtorch/media/projections.h"

#include <algorithm>

#include "harness/base/errors.h"
#include "runners/libtorch/kernels/operators.h"

namespace assay::libtorch {
namespace {

constexpr double kLayerNormEpsilon = 1e-5;  // PyTorch's default, which no setting changes

// Published checkpoints have other names than transformers' modules, which it maps on loading.
std::string patch_module(const Weights& weights) {
  return weights.has("model.vision_embedder.pos_embedding") ? "model.vision_embedder" : "model.embed_vision";
}

std::string projection_module(const Weights& weights) {
  return weights.has("model.embed_vision.embedding_projection.weight")
             ? "model.embed_vision"
             : "model.embed_vision.multimodal_embedder";
}

std::int64_t patch_values(const VisionConfig& config) {
  return config.image.patch_side * config.image.patch_side * 3;
}

}  // namespace

Projection::Projection(Weights& weights, const std::string& module, std::int64_t inputs, std::int64_t outputs,
                       double epsilon)
    : matrix_(weights.joined({{.name = module + ".embedding_projection", .outputs = outputs}}, inputs,
                             /*bias=*/false)),
      ones_(at::ones({inputs}, weights.options())),
      epsilon_(epsilon) {}

at::Tensor Projection::operator()(const at::Tensor& rows) const {
  return matrix_(rms_norm(rows.to(ones_.options()), ones_, epsilon_));
}

PatchEmbedder::LayerNorm::LayerNorm(Weights& weights, const std::string& name, std::int64_t width)
    : weight_(weights.tensor(name + ".weight", {width}).to(at::kFloat)),
      bias_(weights.tensor(name + ".bias", {width}).to(at::kFloat)) {}

at::Tensor PatchEmbedder::LayerNorm::operator()(const at::Tensor& input) const {
  // Not at::layer_norm, which does not run on the meta device. Like it, this rounds to 16 bits only once.
  const at::Tensor wide = input.to(at::kFloat);
  const at::Tensor centred = wide.sub(wide.mean(-1, /*keepdim=*/true));
  return rms_norm(centred, weight_, kLayerNormEpsilon).add_(bias_).to(input.scalar_type());
}

PatchEmbedder::PatchEmbedder(Weights& weights, const VisionConfig& config, std::int64_t outputs)
    : module_(patch_module(weights)),
      patch_norm_(weights, module_ + ".patch_ln1", patch_values(config)),
      dense_(weights.joined({{.name = module_ + ".patch_dense", .outputs = config.width}},
                            patch_values(config),
                            /*bias=*/true)),
      dense_norm_(weights, module_ + ".patch_ln2", config.width),
      positions_(weights.tensor(module_ + ".pos_embedding", {config.positions, 2, config.width})),
      position_norm_(weights, module_ + ".pos_norm", config.width),
      projection_(weights, projection_module(weights), config.width, outputs, config.norm_epsilon) {}

at::Tensor PatchEmbedder::operator()(const at::Tensor& patches) const {
  const std::int64_t rows = patches.size(0);
  const std::int64_t columns = patches.size(1);
  if (std::max(rows, columns) > positions_.size(0)) {
    throw InputError(
        "the picture becomes {} patches wide and {} high, but the model has {} positions each way "
        "(mm_posemb_size); crop it nearer to a square",
        columns, rows, positions_.size(0));
  }
  const at::Tensor of_columns = positions_.select(1, 0).narrow(0, 0, columns);
  const at::Tensor of_rows = positions_.select(1, 1).narrow(0, 0, rows);
  const at::Tensor places = of_rows.unsqueeze(1).add(of_columns).flatten(0, 1);
  const at::Tensor content = dense_norm_(dense_(patch_norm_(patches.flatten(0, 1).to(positions_.options()))));
  return projection_(position_norm_(content.add(places)));
}

}  // namespace assay::libtorch
