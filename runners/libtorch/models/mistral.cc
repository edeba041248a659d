#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {

Architecture read_mistral(ConfigReader& config) {
  const LlamaDefaults defaults{.vocabulary_size = 32'000,
                               .context_length = 131'072,
                               .width = 4096,
                               .feed_forward_width = 14'336,
                               .layers = 32,
                               .heads = {.queries = 32, .keys = 8}};
  Architecture model = read_llama_decoder(config, defaults, {});
  model.rope = read_rope(config, 10'000);
  slide_every_layer(config, model, read_window_length(config, 4096));
  return model;
}

}  // namespace assay::libtorch
