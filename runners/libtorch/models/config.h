// The architectures' readers of config.json, and the settings that they share. Defaults and the precedence
// among spellings are those of transformers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/base/json.h"
#include "harness/base/object_reader.h"
#include "runners/libtorch/models/architecture.h"

namespace assay::libtorch {

class ConfigReader : public ObjectReader {
 public:
  ConfigReader(const Json& object, std::string where)
      : ObjectReader(object, std::move(where)), json_(&object) {}

  // To transformers, null can switch off what an absent key leaves at its default.
  bool is_null(const std::string& key) const { return json_->contains(key) && json_->at(key).is_null(); }

 private:
  const Json* json_;
};

Architecture read_gemma3(ConfigReader& config);  // the text decoder of a model that also takes images
Architecture read_gemma3_text(ConfigReader& config);
Architecture read_gemma4_unified(ConfigReader& config);
Architecture read_gemma4_unified_text(ConfigReader& config);
Architecture read_granite(ConfigReader& config);
Architecture read_lfm2(ConfigReader& config);
Architecture read_llama(ConfigReader& config);
Architecture read_mistral(ConfigReader& config);
Architecture read_phi3(ConfigReader& config);
Architecture read_qwen2(ConfigReader& config);
Architecture read_qwen3(ConfigReader& config);
Architecture read_smollm3(ConfigReader& config);

struct LlamaLayerOptions {
  std::int64_t feed_forward_width = 0;
  bool attention_bias = false;
  bool feed_forward_bias = false;
  bool head_norms = false;
};

// A layer under Llama's names, which others keep. `prefix` is like "model.layers.0.".
LayerSpec llama_layer(const std::string& prefix, const LlamaLayerOptions& options);

// The same with a norm before and after each block.
LayerSpec gemma_layer(const std::string& prefix, const LlamaLayerOptions& options, bool slides);

// A positive number that is small enough to multiply by another. With no fallback, the key is required.
std::int64_t read_size(ObjectReader& config, std::string_view key, std::optional<std::int64_t> fallback = {});
double read_positive(ObjectReader& config, std::string_view key, std::optional<double> fallback = {});

std::int64_t read_layer_count(ObjectReader& config, std::optional<std::int64_t> fallback = {});

// For each layer, whether "layer_types" gives it the type `other` and not "full_attention".
std::optional<std::vector<bool>> read_layer_types(ObjectReader& config, std::int64_t layers,
                                                  std::string_view other);

struct HeadDefaults {
  std::optional<std::int64_t> queries;  // else required
  std::optional<std::int64_t> keys;     // else as many as the queries
  std::optional<std::int64_t> width;    // else the model's width over the queries
};
// Refuses "per_layer_config", with which there is no one shape.
HeadShape read_heads(ObjectReader& config, std::int64_t width, const HeadDefaults& defaults);

// A size with no default is required.
struct LlamaDefaults {
  std::optional<std::int64_t> vocabulary_size;
  std::int64_t context_length = 0;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> feed_forward_width;
  std::optional<std::int64_t> layers;
  HeadDefaults heads;
  double norm_epsilon = 1e-6;
  bool tied_head = false;
};

// What Llama and the models that keep its keys and names have in common: all but the rope and the window.
// It sets the options' width.
Architecture read_llama_decoder(ConfigReader& config, const LlamaDefaults& defaults,
                                LlamaLayerOptions options);

// From "attention_bias" and "mlp_bias".
LlamaLayerOptions read_llama_biases(ObjectReader& config);

// None if "sliding_window" is null.
std::optional<std::int64_t> read_window_length(ConfigReader& config,
                                               std::optional<std::int64_t> fallback = {});

// These three give sliding layers the model's own rope and heads, which must be set by then.

// With a length, every layer slides. Refuses "layer_types".
void slide_every_layer(ObjectReader& config, Architecture& model, std::optional<std::int64_t> length);

// The layers that "layer_types" names slide, and with no such key those for which `by_default` holds. There
// is a window only if "use_sliding_window" is true and there is a length.
void slide_some_layers(ConfigReader& config, Architecture& model, std::optional<std::int64_t> default_length,
                       const std::function<bool(std::int64_t layer)>& by_default);

// The same, by default from the layer "max_window_layers" on.
void slide_qwen_layers(ConfigReader& config, Architecture& model);

// "rope_scaling" or "rope_parameters", whichever holds the one set of parameters for all layers.
struct RopeSection {
  std::string_view key;
  Json parameters;  // an empty object if there is neither
};
RopeSection find_rope_section(ObjectReader& config);

// Under either of its keys.
std::string read_rope_type(ObjectReader& parameters);

// For a model with one rope for all layers, which covers the whole of each head.
RopeSpec read_rope(ObjectReader& config, double default_theta);

// One set of rope parameters, which messages place at `key`.
RopeSpec read_rope_parameters(ObjectReader& config, std::string_view key, const Json& parameters,
                              double default_theta);

// Refuses the settings that no architecture here implements.
void require_plain_decoder(ObjectReader& config);

// Refuses a "partial_rotary_factor" other than 1.
void require_whole_rotation(ObjectReader& config);

// Refuses the key unless it is absent or equal to `implemented`.
void require_setting(ObjectReader& config, std::string_view key, const Json& implemented);

}  // namespace assay::libtorch
