// Phi-3, Phi-3.5 and Phi-4.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

std::int64_t read_rotated_width(ObjectReader& config, ObjectReader& rope, std::int64_t head_width) {
  constexpr std::string_view kShare = "partial_rotary_factor";
  ObjectReader& holder = rope.find(kShare) != nullptr ? rope : config;
  const double share = read_positive(holder, kShare, 1);
  if (share > 1) holder.fail(kShare, "at most 1");
  const auto width = static_cast<std::int64_t>(share * static_cast<double>(head_width));
  if (width == 0 || width % 2 != 0) {
    holder.fail(kShare,
                fmt::format("a share that leaves a positive even part of a head's {} values", head_width));
  }
  return width;
}

std::vector<float> read_short_factors(ObjectReader& rope, std::int64_t waves) {
  const Json& factors = rope.require("short_factor");
  const auto is_factor = [](const Json& factor) { return factor.is_number() && factor.get<float>() > 0; };
  if (!factors.is_array() || std::ssize(factors) != waves || !std::ranges::all_of(factors, is_factor)) {
    rope.fail("short_factor", fmt::format("a list of {} numbers above 0", waves));
  }
  return factors.get<std::vector<float>>();
}

// Once a text outgrows the original context, transformers turns all of it by "long_factor" instead. A token's
// key would then depend on what follows it, which no cache or tree can share, so the context ends there.
void read_longrope(ObjectReader& config, ObjectReader& rope, std::int64_t waves, Architecture& model) {
  // Even this default wins over a value among the rope's parameters.
  const std::int64_t original = read_size(config, "original_max_position_embeddings", 4096);
  const double growth = read_positive(
      rope, "factor", static_cast<double>(model.context_length) / static_cast<double>(original));
  model.rope.amplitude = read_positive(
      rope, "attention_factor", growth <= 1 ? 1 : std::sqrt(1 + (std::log(growth) / std::log(original))));
  model.rope.wave_slowdowns = read_short_factors(rope, waves);
  model.context_length = std::min(model.context_length, original);
}

void read_phi3_rope(ObjectReader& config, Architecture& model) {
  const RopeSection section = find_rope_section(config);
  ObjectReader rope(section.parameters, fmt::format("{}: {}", config.where(), section.key));
  const std::int64_t width = read_rotated_width(config, rope, model.heads.width);
  model.rope = {.theta = read_positive(rope, "rope_theta", read_positive(config, "rope_theta", 10'000)),
                .width = width};
  const std::string type = read_rope_type(rope);
  if (type == "default") return;
  // The other two are its older names here.
  if (type != "longrope" && type != "su" && type != "yarn") {
    throw InputError(R"({}: the rope_type "{}" is not implemented; use a model with default or longrope)",
                     rope.where(), type);
  }
  read_longrope(config, rope, width / 2, model);
}

void fuse_projections(LayerSpec& layer, const std::string& prefix) {
  layer.mixer = AttentionSpec{
      .query = prefix + "self_attn.qkv_proj", .output = prefix + "self_attn.o_proj", .is_fused = true};
  layer.feed_forward.gate = prefix + "mlp.gate_up_proj";
  layer.feed_forward.up.clear();
}

}  // namespace

Architecture read_phi3(ConfigReader& config) {
  const LlamaDefaults defaults{.vocabulary_size = 32'064,
                               .context_length = 4096,
                               .width = 3072,
                               .feed_forward_width = 8192,
                               .layers = 32,
                               .heads = {.queries = 32},
                               .norm_epsilon = 1e-5};
  Architecture model = read_llama_decoder(config, defaults, {});
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    fuse_projections(model.layers[index], fmt::format("model.layers.{}.", index));
  }
  read_phi3_rope(config, model);
  slide_every_layer(config, model, read_window_length(config));
  return model;
}

}  // namespace assay::libtorch
