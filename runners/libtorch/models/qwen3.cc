#include <fmt/format.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

bool uses_window(ConfigReader& config) {
  return config.boolean("use_sliding_window").value_or(false) && !config.is_null("sliding_window");
}

std::vector<bool> read_qwen3_windows(ConfigReader& config) {
  const std::int64_t layers = read_layer_count(config);
  if (auto slides = read_layer_types(config, layers, "sliding_attention")) return *slides;
  std::vector<bool> slides(layers, false);
  if (!uses_window(config)) return slides;
  const std::int64_t first =
      config.integer("max_window_layers", 0, std::numeric_limits<std::int64_t>::max()).value_or(28);
  for (std::int64_t index = first; index < layers; ++index) slides[index] = true;
  return slides;
}

}  // namespace

Architecture read_qwen3(ConfigReader& config) {
  require_setting(config, "hidden_act", "silu");
  Architecture model;
  model.vocabulary_size = read_size(config, "vocab_size");
  model.context_length = read_size(config, "max_position_embeddings", 32'768);
  model.width = read_size(config, "hidden_size");
  model.heads = read_heads(
      config, model.width,
      {.keys = config.is_null("num_key_value_heads") ? std::nullopt : std::optional<std::int64_t>(32),
       .width = 128});
  model.norm_epsilon = read_positive(config, "rms_norm_eps", 1e-6);
  model.rope = read_rope(config, 10'000);
  if (uses_window(config))
    model.window = SlidingWindow{read_size(config, "sliding_window", 4096), model.rope, model.heads};
  model.final_norm = "model.norm";
  model.tied_head = config.boolean("tie_word_embeddings").value_or(false);

  const LlamaLayerOptions options{.feed_forward_width = read_size(config, "intermediate_size"),
                                  .attention_bias = config.boolean("attention_bias").value_or(false),
                                  .head_norms = true};
  for (const bool slides : read_qwen3_windows(config)) {
    if (slides && !model.window) {
      config.fail("layer_types", R"(all "full_attention" without use_sliding_window and a sliding_window)");
    }
    model.layers.push_back(llama_layer(fmt::format("model.layers.{}.", model.layers.size()), options));
    model.layers.back().slides = slides;
  }
  return model;
}

}  // namespace assay::libtorch
