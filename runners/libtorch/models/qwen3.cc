#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {

Architecture read_qwen3(ConfigReader& config) {
  Architecture model = read_llama_decoder(
      config, {.context_length = 32'768, .heads = {.keys = 32, .width = 128}},
      {.attention_bias = config.boolean("attention_bias").value_or(false), .head_norms = true});
  model.rope = read_rope(config, 10'000);
  slide_qwen_layers(config, model);
  return model;
}

}  // namespace assay::libtorch
