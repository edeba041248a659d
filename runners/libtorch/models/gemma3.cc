// Every size has a default here, because the hub's larger models state only those that differ from it.
#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/base/json.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

std::vector<bool> read_gemma3_windows(ObjectReader& config) {
  const std::int64_t layers = read_layer_count(config, 26);
  if (auto slides = read_layer_types(config, layers, "sliding_attention")) return *slides;
  const std::int64_t period = read_size(config, "sliding_window_pattern", 6);
  std::vector<bool> slides(layers);
  for (std::int64_t index = 0; index < layers; ++index) slides[index] = (index + 1) % period != 0;
  return slides;
}

Json rope_parameters_of(ObjectReader& config, const std::string& layer_type) {
  Json parameters = {{"rope_type", "default"}};
  const Json* by_type = config.object("rope_parameters");
  if (by_type == nullptr) return parameters;
  for (const auto& entry : by_type->items()) {
    if (!entry.value().is_object() && !entry.value().is_null()) {
      config.fail("rope_parameters", "one set of parameters for each layer type");
    }
    if (entry.key() == layer_type && entry.value().is_object()) parameters = entry.value();
  }
  return parameters;
}

RopeSpec read_global_rope(ObjectReader& config) {
  Json parameters = rope_parameters_of(config, "full_attention");
  const Json* scaling = config.object("rope_scaling");
  if (scaling != nullptr) parameters.update(*scaling);
  return read_rope_parameters(config, scaling != nullptr ? "rope_scaling" : "rope_parameters: full_attention",
                              parameters, read_positive(config, "rope_theta", 1'000'000));
}

SlidingWindow read_window(ConfigReader& config, const HeadShape& heads) {
  if (config.is_null("sliding_window")) config.fail("sliding_window", "a length, since some layers slide");
  return {read_size(config, "sliding_window", 4096),
          read_rope_parameters(config, "rope_parameters: sliding_attention",
                               rope_parameters_of(config, "sliding_attention"),
                               read_positive(config, "rope_local_base_freq", 10'000)),
          heads};
}

// `root` starts the name of every weight.
Architecture read_gemma3_decoder(ConfigReader& config, const std::string& root) {
  require_setting(config, "hidden_activation", "gelu_pytorch_tanh");
  require_setting(config, "attn_logit_softcapping", nullptr);
  require_setting(config, "final_logit_softcapping", nullptr);
  require_setting(config, "use_bidirectional_attention", false);
  require_whole_rotation(config);
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size", 262'208);
  model.context_length = read_size(config, "max_position_embeddings", 131'072);
  model.width = read_size(config, "hidden_size", 2304);
  model.heads = read_heads(config, model.width, {.queries = 8, .keys = 4, .width = 256});
  model.norm_epsilon = read_positive(config, "rms_norm_eps", 1e-6);
  model.norm_weight = NormWeight::kFloat32PlusOne;
  model.overflows_float16 = true;
  model.embedding_scale = std::sqrt(static_cast<double>(model.width));
  model.score_scale = 1 / std::sqrt(read_positive(config, "query_pre_attn_scalar", 256));
  model.activation = Activation::kGeluTanh;
  model.rope = read_global_rope(config);
  model.embedding = root + "model.embed_tokens";
  model.final_norm = root + "model.norm";
  model.head = root + "lm_head";
  model.tied_head = config.boolean("tie_word_embeddings").value_or(true);

  const LlamaLayerOptions options{.feed_forward_width = read_size(config, "intermediate_size", 9216),
                                  .attention_bias = config.boolean("attention_bias").value_or(false),
                                  .head_norms = true};
  for (const bool slides : read_gemma3_windows(config)) {
    const std::string prefix = fmt::format("{}model.layers.{}.", root, model.layers.size());
    model.layers.push_back(gemma_layer(prefix, options, slides));
    if (slides && !model.window) model.window = read_window(config, model.heads);
  }
  return model;
}

}  // namespace

LayerSpec gemma_layer(const std::string& prefix, const LlamaLayerOptions& options, bool slides) {
  LayerSpec layer = llama_layer(prefix, options);
  layer.mixer_output_norm = prefix + "post_attention_layernorm";
  layer.feed_forward_norm = prefix + "pre_feedforward_layernorm";
  layer.feed_forward_output_norm = prefix + "post_feedforward_layernorm";
  layer.slides = slides;
  return layer;
}

Architecture read_gemma3_text(ConfigReader& config) { return read_gemma3_decoder(config, ""); }

Architecture read_gemma3(ConfigReader& config) {
  ConfigReader text(config.require("text_config"), config.where() + ": text_config");
  require_setting(text, "model_type", "gemma3_text");
  require_plain_decoder(text);
  Architecture model = read_gemma3_decoder(text, "language_model.");
  model.tied_head = config.boolean("tie_word_embeddings").value_or(true);
  model.unread_prefixes = {"vision_tower.", "multi_modal_projector."};
  return model;
}

}  // namespace assay::libtorch
