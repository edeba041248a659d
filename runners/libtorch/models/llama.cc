#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {

LayerSpec llama_layer(const std::string& prefix, const LlamaLayerOptions& options) {
  return {.mixer_norm = prefix + "input_layernorm",
          .mixer = AttentionSpec{.query = prefix + "self_attn.q_proj",
                                 .key = prefix + "self_attn.k_proj",
                                 .value = prefix + "self_attn.v_proj",
                                 .output = prefix + "self_attn.o_proj",
                                 .query_norm = options.head_norms ? prefix + "self_attn.q_norm" : "",
                                 .key_norm = options.head_norms ? prefix + "self_attn.k_norm" : "",
                                 .bias = options.attention_bias},
          .feed_forward_norm = prefix + "post_attention_layernorm",
          .feed_forward = {.gate = prefix + "mlp.gate_proj",
                           .up = prefix + "mlp.up_proj",
                           .down = prefix + "mlp.down_proj",
                           .width = options.feed_forward_width,
                           .bias = options.feed_forward_bias}};
}

Architecture read_llama(ConfigReader& config) {
  require_setting(config, "hidden_act", "silu");
  require_setting(config, "sliding_window", nullptr);
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size");
  model.context_length = read_size(config, "max_position_embeddings", 2048);
  model.width = read_size(config, "hidden_size");
  model.heads = read_heads(config, model.width, {});
  model.norm_epsilon = read_positive(config, "rms_norm_eps", 1e-6);
  model.rope = read_rope(config, 10'000);
  model.final_norm = "model.norm";
  model.tied_head = config.boolean("tie_word_embeddings").value_or(false);

  const LlamaLayerOptions options{.feed_forward_width = read_size(config, "intermediate_size"),
                                  .attention_bias = config.boolean("attention_bias").value_or(false),
                                  .feed_forward_bias = config.boolean("mlp_bias").value_or(false)};
  const std::int64_t layers = read_layer_count(config);
  for (std::int64_t index = 0; index < layers; ++index) {
    model.layers.push_back(llama_layer(fmt::format("model.layers.{}.", index), options));
  }
  return model;
}

}  // namespace assay::libtorch
