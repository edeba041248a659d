#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {

Architecture read_granite(ConfigReader& config) {
  require_setting(config, "sliding_window", nullptr);
  const LlamaDefaults defaults{.vocabulary_size = 32'000,
                               .context_length = 2048,
                               .width = 4096,
                               .feed_forward_width = 11'008,
                               .layers = 32,
                               .heads = {.queries = 32}};
  Architecture model = read_llama_decoder(config, defaults, read_llama_biases(config));
  model.rope = read_rope(config, 10'000);
  model.embedding_scale = read_positive(config, "embedding_multiplier", 1);
  model.score_scale = read_positive(config, "attention_multiplier", 1);
  model.residual_scale = read_positive(config, "residual_multiplier", 1);
  model.logit_divisor = read_positive(config, "logits_scaling", 1);
  return model;
}

}  // namespace assay::libtorch
