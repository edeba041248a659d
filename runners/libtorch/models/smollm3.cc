#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "harness/base/json.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

// Despite its name, "no_rope_layers" has a 1 for each layer that has a rope.
std::vector<bool> read_rotating_layers(ObjectReader& config, std::int64_t layers) {
  std::vector<bool> rotates(layers);
  if (const Json* flags = config.array("no_rope_layers")) {
    const auto is_flag = [](const Json& flag) { return flag == 0 || flag == 1; };
    if (std::ssize(*flags) < layers || !std::ranges::all_of(*flags, is_flag)) {
      config.fail("no_rope_layers", fmt::format("a list with 0 or 1 for each of the {} layers", layers));
    }
    for (std::int64_t index = 0; index < layers; ++index) rotates[index] = (*flags)[index] == 1;
    return rotates;
  }
  const std::int64_t period = read_size(config, "no_rope_layer_interval", 4);
  for (std::int64_t index = 0; index < layers; ++index) rotates[index] = (index + 1) % period != 0;
  return rotates;
}

}  // namespace

Architecture read_smollm3(ConfigReader& config) {
  const LlamaDefaults defaults{.vocabulary_size = 128'256,
                               .context_length = 32'768,
                               .width = 2048,
                               .feed_forward_width = 11'008,
                               .layers = 36,
                               .heads = {.queries = 16, .keys = 4},
                               .tied_head = true};
  Architecture model = read_llama_decoder(config, defaults, read_llama_biases(config));
  model.rope = read_rope(config, 2'000'000);
  const std::vector<bool> rotates = read_rotating_layers(config, std::ssize(model.layers));
  for (std::size_t index = 0; index < rotates.size(); ++index) {
    std::get<AttentionSpec>(model.layers[index].mixer).rotates = rotates[index];
  }
  slide_some_layers(config, model, std::nullopt, [&](std::int64_t layer) { return !rotates[layer]; });
  return model;
}

}  // namespace assay::libtorch
