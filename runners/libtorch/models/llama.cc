#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>

#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {

Architecture read_llama(ObjectReader& config) {
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size");
  model.context_length = read_size(config, "max_position_embeddings", 2048);
  model.width = read_size(config, "hidden_size");
  model.heads = read_heads(config, model.width, std::nullopt);
  model.norm_epsilon = read_positive(config, "rms_norm_eps", 1e-6);
  model.rope = read_rope(config, 10'000);
  model.final_norm = "model.norm";
  model.tied_head = config.boolean("tie_word_embeddings").value_or(false);

  const std::int64_t feed_forward_width = read_size(config, "intermediate_size");
  const bool attention_bias = config.boolean("attention_bias").value_or(false);
  const bool feed_forward_bias = config.boolean("mlp_bias").value_or(false);
  const std::int64_t layers = read_layer_count(config);
  for (std::int64_t index = 0; index < layers; ++index) {
    const std::string layer = fmt::format("model.layers.{}.", index);
    model.layers.push_back({.mixer_norm = layer + "input_layernorm",
                            .mixer = AttentionSpec{.query = layer + "self_attn.q_proj",
                                                   .key = layer + "self_attn.k_proj",
                                                   .value = layer + "self_attn.v_proj",
                                                   .output = layer + "self_attn.o_proj",
                                                   .bias = attention_bias},
                            .feed_forward_norm = layer + "post_attention_layernorm",
                            .feed_forward = {.gate = layer + "mlp.gate_proj",
                                             .up = layer + "mlp.up_proj",
                                             .down = layer + "mlp.down_proj",
                                             .width = feed_forward_width,
                                             .bias = feed_forward_bias}});
  }
  return model;
}

}  // namespace assay::libtorch
