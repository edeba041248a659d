// Gemma 4's unified models. What takes their pictures and sound is in ../media.
#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

std::vector<bool> read_gemma4_windows(ObjectReader& config) {
  const std::int64_t layers = read_layer_count(config, 30);
  std::vector<bool> slides(layers);
  for (std::int64_t index = 0; index < layers; ++index) slides[index] = (index + 1) % 6 != 0;
  slides = read_layer_types(config, layers, "sliding_attention").value_or(slides);
  slides.back() = false;  // as transformers forces it
  return slides;
}

// The sizes in which a layer differs from the rest of the config.
Json overrides_of(ConfigReader& config, std::size_t layer, bool slides) {
  if (const Json* by_layer = config.object("per_layer_config")) {
    for (const auto& entry : by_layer->items()) {
      if (entry.key() != fmt::format("{:0{}}", layer, entry.key().size())) continue;
      if (!entry.value().is_object()) config.fail("per_layer_config", "an object for each layer");
      return entry.value();
    }
    return Json::object();
  }
  if (slides || config.is_null("per_layer_config")) return Json::object();
  Json overrides = {{"head_dim", read_size(config, "global_head_dim", 512)}};
  if (config.boolean("attention_k_eq_v").value_or(false) &&
      config.find("num_global_key_value_heads") != nullptr) {
    overrides["num_key_value_heads"] = read_size(config, "num_global_key_value_heads");
  }
  return overrides;
}

HeadShape read_layer_heads(ConfigReader& config, std::size_t layer, bool slides) {
  const Json overrides = overrides_of(config, layer, slides);
  ObjectReader sizes(overrides, fmt::format("{}: layer {}", config.where(), layer));
  for (const auto& entry : overrides.items()) {
    if (entry.key() == "head_dim" || entry.key() == "num_key_value_heads") continue;
    throw InputError(R"({}: "per_layer_config" sets "{}", which is not implemented; use a model whose )"
                     "layers differ only in head_dim and num_key_value_heads",
                     sizes.where(), entry.key());
  }
  return read_heads(sizes, 0,
                    {.queries = read_size(config, "num_attention_heads", 8),
                     .keys = read_size(config, "num_key_value_heads", 4),
                     .width = read_size(config, "head_dim", 256)});
}

// By whether the layer slides.
std::map<bool, HeadShape> read_heads_by_type(ConfigReader& config, const std::vector<bool>& slides) {
  std::map<bool, HeadShape> by_type;
  for (std::size_t layer = 0; layer < slides.size(); ++layer) {
    const HeadShape heads = read_layer_heads(config, layer, slides[layer]);
    if (by_type.emplace(slides[layer], heads).first->second != heads) {
      config.fail("per_layer_config", "the same for all layers of one type");
    }
  }
  return by_type;
}

RopeSpec read_rope_of(ObjectReader& config, const std::string& layer_type, const RopeSpec& fallback) {
  const Json* by_type = config.object("rope_parameters");
  if (by_type == nullptr) return fallback;
  if (!by_type->contains(layer_type) || !by_type->at(layer_type).is_object()) {
    config.fail("rope_parameters", "one set of parameters for each layer type");
  }
  const Json& parameters = by_type->at(layer_type);
  const std::string key = "rope_parameters: " + layer_type;
  ObjectReader rope(parameters, fmt::format("{}: {}", config.where(), key));
  if (rope.string("rope_type") != "proportional") {
    return read_rope_parameters(config, key, parameters, fallback.theta);
  }
  const double share = rope.number("partial_rotary_factor").value_or(1);
  if (share < 0 || share > 1) rope.fail("partial_rotary_factor", "from 0 to 1");
  return {.theta = read_positive(rope, "rope_theta", fallback.theta),
          .slowdown = read_positive(rope, "factor", 1),
          .turning_share = share};
}

// The last layers have no keys or values, and read those of the latest layer of their type that has.
void share_keys(ObjectReader& config, std::vector<LayerSpec>& layers) {
  const std::int64_t sharing = config.integer("num_kv_shared_layers", 0, std::ssize(layers)).value_or(0);
  const bool doubles = config.boolean("use_double_wide_mlp").value_or(false);
  std::map<bool, std::size_t> latest;
  for (std::size_t index = 0; index < layers.size(); ++index) {
    LayerSpec& layer = layers[index];
    if (std::cmp_less(index, std::ssize(layers) - sharing)) {
      latest[layer.slides] = index;
      continue;
    }
    if (!latest.contains(layer.slides)) {
      config.fail("num_kv_shared_layers", "small enough to leave keys to a layer of each type");
    }
    auto& attention = std::get<AttentionSpec>(layer.mixer);
    attention.keys_from = latest.at(layer.slides);
    attention.key = attention.value = attention.key_norm = "";
    if (doubles) layer.feed_forward.width *= 2;
  }
}

std::vector<LayerSpec> read_layers(ObjectReader& config, const std::string& root,
                                   const std::vector<bool>& sliding) {
  const LlamaLayerOptions options{.feed_forward_width = read_size(config, "intermediate_size", 9216),
                                  .attention_bias = config.boolean("attention_bias").value_or(false),
                                  .head_norms = true};
  const bool keys_are_values = config.boolean("attention_k_eq_v").value_or(false);
  std::vector<LayerSpec> layers;
  for (const bool slides : sliding) {
    const std::string prefix = fmt::format("{}layers.{}.", root, layers.size());
    LayerSpec& layer = layers.emplace_back(gemma_layer(prefix, options, slides));
    layer.output_scale = prefix + "layer_scalar";
    auto& attention = std::get<AttentionSpec>(layer.mixer);
    attention.norms_values = true;
    if (keys_are_values && !slides) attention.value.clear();
  }
  share_keys(config, layers);
  return layers;
}

// `root` starts the name of every weight but the head.
Architecture read_gemma4_decoder(ConfigReader& config, const std::string& root) {
  require_setting(config, "hidden_activation", "gelu_pytorch_tanh");
  require_setting(config, "use_bidirectional_attention", "vision");
  require_setting(config, "rope_scaling", nullptr);
  require_whole_rotation(config);
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size", 262'144);
  model.context_length = read_size(config, "max_position_embeddings", 262'144);
  model.width = read_size(config, "hidden_size", 2304);
  model.norm_epsilon = read_positive(config, "rms_norm_eps", 1e-6);
  model.norm_weight = NormWeight::kFloat32;
  model.embedding_scale = std::sqrt(static_cast<double>(model.width));
  model.score_scale = 1;
  model.activation = Activation::kGeluTanh;
  model.pictures_are_bidirectional = !config.is_null("use_bidirectional_attention");
  if (config.find("final_logit_softcapping") != nullptr) {
    model.logit_cap = read_positive(config, "final_logit_softcapping");
  }

  const std::vector<bool> slides = read_gemma4_windows(config);
  const std::map<bool, HeadShape> heads = read_heads_by_type(config, slides);
  model.heads = heads.at(false);
  model.rope = read_rope_of(config, "full_attention", {.theta = 1'000'000, .turning_share = 0.25});
  if (heads.contains(true)) {
    if (config.is_null("sliding_window")) config.fail("sliding_window", "a length, since some layers slide");
    model.window =
        SlidingWindow{read_size(config, "sliding_window", 1024),
                      read_rope_of(config, "sliding_attention", {.theta = 10'000}), heads.at(true)};
  }
  model.embedding = root + "embed_tokens";
  model.layers = read_layers(config, root, slides);
  model.final_norm = root + "norm";
  model.tied_head = config.boolean("tie_word_embeddings").value_or(true);
  return model;
}

}  // namespace

Architecture read_gemma4_unified_text(ConfigReader& config) { return read_gemma4_decoder(config, "model."); }

Architecture read_gemma4_unified(ConfigReader& config) {
  ConfigReader text(config.require("text_config"), config.where() + ": text_config");
  require_setting(text, "model_type", "gemma4_unified_text");
  require_plain_decoder(text);
  Architecture model = read_gemma4_decoder(text, "model.language_model.");
  model.tied_head = config.boolean("tie_word_embeddings").value_or(true);

  const std::int64_t padding = text.integer("pad_token_id", 0, model.vocabulary_size - 1).value_or(0);
  const std::map<std::string, std::int64_t> placeholders = {
      {"image_token_id", 258'880}, {"audio_token_id", 258'881}, {"video_token_id", 258'884}};
  for (const auto& [key, fallback] : placeholders) {
    if (!config.is_null(key)) model.embedded_as[read_size(config, key, fallback)] = padding;
  }
  return model;
}

}  // namespace assay::libtorch
