#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

std::int64_t read_feed_forward_width(ObjectReader& config) {
  const std::int64_t stated =
      read_size(config, config.find("block_ff_dim") != nullptr ? "block_ff_dim" : "intermediate_size");
  if (!config.boolean("block_auto_adjust_ff_dim").value_or(true)) return stated;

  const std::int64_t two_thirds = 2 * stated / 3;
  const double multiplier = read_positive(config, "block_ffn_dim_multiplier", 1);
  if (multiplier > 1024) config.fail("block_ffn_dim_multiplier", "at most 1024");
  const auto scaled = static_cast<std::int64_t>(multiplier * static_cast<double>(two_thirds));
  const std::int64_t multiple = read_size(config, "block_multiple_of", 256);
  return (scaled + multiple - 1) / multiple * multiple;
}

// For each layer, whether it has attention and not a convolution.
std::vector<bool> read_attention_layers(ObjectReader& config) {
  const std::int64_t layers = read_layer_count(config);
  if (std::optional<std::vector<bool>> convolves = read_layer_types(config, layers, "conv")) {
    convolves->flip();
    return *convolves;
  }
  const Json* indices = config.array("full_attn_idxs");
  std::vector<bool> attends(layers, indices == nullptr);
  if (indices == nullptr) return attends;
  for (const Json& index : *indices) {
    if (!index.is_number_unsigned() || index.get<std::size_t>() >= attends.size()) {
      config.fail("full_attn_idxs", fmt::format("a list of layer numbers from 0 to {}", layers - 1));
    }
    attends[index.get<std::size_t>()] = true;
  }
  return attends;
}

}  // namespace

Architecture read_lfm2(ConfigReader& config) {
  require_setting(config, "hidden_act", "silu");
  require_setting(config, "sliding_window", nullptr);
  require_setting(config, "block_use_swiglu", true);
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size");
  model.context_length = read_size(config, "max_position_embeddings", 128'000);
  model.width = read_size(config, "hidden_size");
  model.heads = read_heads(config, model.width, {.keys = 8});
  model.convolution_taps = read_size(config, "conv_L_cache", 3);
  model.norm_epsilon = read_positive(config, "norm_eps", 1e-5);
  model.rope = read_rope(config, 1'000'000);
  model.final_norm = "model.embedding_norm";
  model.tied_head =
      config.boolean("tie_embedding").value_or(config.boolean("tie_word_embeddings").value_or(true));

  const std::int64_t feed_forward_width = read_feed_forward_width(config);
  const bool convolution_bias = config.boolean("conv_bias").value_or(false);
  for (const bool attends : read_attention_layers(config)) {
    const std::string layer = fmt::format("model.layers.{}.", model.layers.size());
    LayerSpec& spec = model.layers.emplace_back();
    spec.mixer_norm = layer + "operator_norm";
    if (attends) {
      spec.mixer = AttentionSpec{.query = layer + "self_attn.q_proj",
                                 .key = layer + "self_attn.k_proj",
                                 .value = layer + "self_attn.v_proj",
                                 .output = layer + "self_attn.out_proj",
                                 .query_norm = layer + "self_attn.q_layernorm",
                                 .key_norm = layer + "self_attn.k_layernorm"};
    } else {
      spec.mixer = ConvolutionSpec{.input = layer + "conv.in_proj",
                                   .taps = layer + "conv.conv",
                                   .output = layer + "conv.out_proj",
                                   .bias = convolution_bias};
    }
    spec.feed_forward_norm = layer + "ffn_norm";
    spec.feed_forward = {.gate = layer + "feed_forward.w1",
                         .up = layer + "feed_forward.w3",
                         .down = layer + "feed_forward.w2",
                         .width = feed_forward_width};
  }
  return model;
}

}  // namespace assay::libtorch
