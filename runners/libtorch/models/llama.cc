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
                                 .bias = options.attention_bias,
                                 .output_bias = options.attention_bias},
          .feed_forward_norm = prefix + "post_attention_layernorm",
          .feed_forward = {.gate = prefix + "mlp.gate_proj",
                           .up = prefix + "mlp.up_proj",
                           .down = prefix + "mlp.down_proj",
                           .width = options.feed_forward_width,
                           .bias = options.feed_forward_bias}};
}

LlamaLayerOptions read_llama_biases(ObjectReader& config) {
  return {.attention_bias = config.boolean("attention_bias").value_or(false),
          .feed_forward_bias = config.boolean("mlp_bias").value_or(false)};
}

Architecture read_llama_decoder(ConfigReader& config, const LlamaDefaults& defaults,
                                LlamaLayerOptions options) {
  require_setting(config, "hidden_act", "silu");
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size", defaults.vocabulary_size);
  model.context_length = read_size(config, "max_position_embeddings", defaults.context_length);
  model.width = read_size(config, "hidden_size", defaults.width);
  HeadDefaults heads = defaults.heads;
  if (config.is_null("num_key_value_heads")) heads.keys.reset();
  model.heads = read_heads(config, model.width, heads);
  model.norm_epsilon = read_positive(config, "rms_norm_eps", defaults.norm_epsilon);
  model.final_norm = "model.norm";
  model.tied_head = config.boolean("tie_word_embeddings").value_or(defaults.tied_head);

  options.feed_forward_width = read_size(config, "intermediate_size", defaults.feed_forward_width);
  const std::int64_t layers = read_layer_count(config, defaults.layers);
  for (std::int64_t index = 0; index < layers; ++index) {
    model.layers.push_back(llama_layer(fmt::format("model.layers.{}.", index), options));
  }
  return model;
}

Architecture read_llama(ConfigReader& config) {
  require_setting(config, "sliding_window", nullptr);
  Architecture model = read_llama_decoder(config, {.context_length = 2048}, read_llama_biases(config));
  model.rope = read_rope(config, 10'000);
  return model;
}

}  // namespace assay::libtorch
