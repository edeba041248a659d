// Qwen2 and Qwen2.5.
#include <variant>

#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {

Architecture read_qwen2(ConfigReader& config) {
  const LlamaDefaults defaults{.vocabulary_size = 151'936,
                               .context_length = 32'768,
                               .width = 4096,
                               .feed_forward_width = 22'016,
                               .layers = 32,
                               .heads = {.queries = 32, .keys = 32}};
  Architecture model = read_llama_decoder(config, defaults, {.attention_bias = true});
  for (LayerSpec& layer : model.layers) std::get<AttentionSpec>(layer.mixer).output_bias = false;
  model.rope = read_rope(config, 10'000);
  slide_qwen_layers(config, model);
  return model;
}

}  // namespace assay::libtorch
