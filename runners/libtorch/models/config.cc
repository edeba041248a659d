#include "runners/libtorch/models/config.h"

#include <fmt/format.h>

#include <limits>
#include <string>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"

namespace assay::libtorch {
namespace {

constexpr std::int64_t kLargestSize = std::int64_t{1} << 30;
constexpr std::int64_t kMostLayers = 4096;

RopeSpec::Llama3Band read_band(ObjectReader& config, ObjectReader& rope) {
  constexpr std::string_view kContext = "original_max_position_embeddings";
  const std::int64_t context = config.find(kContext) != nullptr ? read_size(config, kContext)
                               : rope.find(kContext) != nullptr
                                   ? read_size(rope, kContext)
                                   : read_size(config, "max_position_embeddings");
  const RopeSpec::Llama3Band band{.original_context = static_cast<double>(context),
                                  .low = read_positive(rope, "low_freq_factor"),
                                  .high = read_positive(rope, "high_freq_factor")};
  if (band.high < band.low) rope.fail("high_freq_factor", "at least low_freq_factor");
  return band;
}

}  // namespace

std::int64_t read_size(ObjectReader& config, std::string_view key, std::optional<std::int64_t> fallback) {
  if (!fallback) config.require(key);
  return config.integer(key, 1, kLargestSize).value_or(fallback.value_or(0));
}

double read_positive(ObjectReader& config, std::string_view key, std::optional<double> fallback) {
  if (!fallback) config.require(key);
  const double value = config.number(key).value_or(fallback.value_or(0));
  if (value <= 0) config.fail(key, "above 0");
  return value;
}

std::int64_t read_layer_count(ObjectReader& config, std::optional<std::int64_t> fallback) {
  if (!fallback) config.require("num_hidden_layers");
  return config.integer("num_hidden_layers", 1, kMostLayers).value_or(fallback.value_or(0));
}

std::optional<std::vector<bool>> read_layer_types(ObjectReader& config, std::int64_t layers,
                                                  std::string_view other) {
  const std::optional<std::vector<std::string>> types = config.strings("layer_types");
  if (!types) return std::nullopt;
  if (std::ssize(*types) != layers) config.fail("layer_types", fmt::format("a list of {} types", layers));
  std::vector<bool> is_other;
  for (const std::string& type : *types) {
    if (type != other && type != "full_attention") {
      config.fail("layer_types", fmt::format(R"(made of "{}" and "full_attention")", other));
    }
    is_other.push_back(type == other);
  }
  return is_other;
}

HeadShape read_heads(ObjectReader& config, std::int64_t width, const HeadDefaults& defaults) {
  require_setting(config, "per_layer_config", nullptr);
  HeadShape heads;
  heads.queries = read_size(config, "num_attention_heads", defaults.queries);
  heads.keys = read_size(config, "num_key_value_heads", defaults.keys.value_or(heads.queries));
  heads.width = read_size(config, "head_dim", defaults.width.value_or(width / heads.queries));
  if (heads.queries % heads.keys != 0) {
    config.fail("num_attention_heads", fmt::format("a multiple of num_key_value_heads ({})", heads.keys));
  }
  if (heads.width == 0 || heads.width % 2 != 0) {
    throw InputError(
        "{}: a head is {} wide (head_dim, or hidden_size over num_attention_heads), but rotary "
        "positions need a positive even width",
        config.where(), heads.width);
  }
  return heads;
}

std::optional<std::int64_t> read_window_length(ConfigReader& config, std::optional<std::int64_t> fallback) {
  if (config.is_null("sliding_window")) return std::nullopt;
  return config.find("sliding_window") != nullptr ? read_size(config, "sliding_window") : fallback;
}

void slide_every_layer(ObjectReader& config, Architecture& model, std::optional<std::int64_t> length) {
  require_setting(config, "layer_types", nullptr);
  if (!length || *length >= model.context_length) return;
  model.window = SlidingWindow{*length, model.rope, model.heads};
  for (LayerSpec& layer : model.layers) layer.slides = true;
}

void slide_some_layers(ConfigReader& config, Architecture& model, std::optional<std::int64_t> default_length,
                       const std::function<bool(std::int64_t layer)>& by_default) {
  if (config.boolean("use_sliding_window").value_or(false)) {
    if (const std::optional<std::int64_t> length = read_window_length(config, default_length)) {
      model.window = SlidingWindow{*length, model.rope, model.heads};
    }
  }
  const auto stated = read_layer_types(config, std::ssize(model.layers), "sliding_attention");
  for (std::int64_t index = 0; index < std::ssize(model.layers); ++index) {
    const bool slides = stated ? (*stated)[index] : model.window && by_default(index);
    if (slides && !model.window) {
      config.fail("layer_types", R"(all "full_attention" without use_sliding_window and a sliding_window)");
    }
    model.layers[index].slides = slides;
  }
}

void slide_qwen_layers(ConfigReader& config, Architecture& model) {
  slide_some_layers(config, model, 4096, [&](std::int64_t layer) {
    return layer >=
           config.integer("max_window_layers", 0, std::numeric_limits<std::int64_t>::max()).value_or(28);
  });
}

RopeSection find_rope_section(ObjectReader& config) {
  const Json* scaling = config.object("rope_scaling");
  const std::string_view key = scaling != nullptr && !scaling->empty() ? "rope_scaling" : "rope_parameters";
  const Json* parameters = config.object(key);
  if (parameters == nullptr) return {key, Json::object()};
  for (const Json& value : *parameters) {
    if (value.is_object()) config.fail(key, "one set of parameters for all layers");
  }
  return {key, *parameters};
}

std::string read_rope_type(ObjectReader& parameters) {
  return parameters.string("rope_type").value_or(parameters.string("type").value_or("default"));
}

RopeSpec read_rope(ObjectReader& config, double default_theta) {
  require_whole_rotation(config);
  const RopeSection section = find_rope_section(config);
  return read_rope_parameters(config, section.key, section.parameters,
                              read_positive(config, "rope_theta", default_theta));
}

RopeSpec read_rope_parameters(ObjectReader& config, std::string_view key, const Json& parameters,
                              double default_theta) {
  ObjectReader rope(parameters, fmt::format("{}: {}", config.where(), key));
  require_whole_rotation(rope);
  RopeSpec spec{.theta = read_positive(rope, "rope_theta", default_theta)};
  const std::string type = read_rope_type(rope);
  if (type == "default") return spec;
  if (type != "linear" && type != "llama3") {
    throw InputError(
        R"({}: the rope_type "{}" is not implemented; use a model with default, linear or llama3)",
        rope.where(), type);
  }
  spec.slowdown = read_positive(rope, "factor");
  if (type == "llama3") spec.band = read_band(config, rope);
  return spec;
}

void require_plain_decoder(ObjectReader& config) {
  for (const char* key : {"quantization_config", "quantization"}) {  // the second is MLX's
    if (config.find(key) == nullptr) continue;
    throw InputError(R"({}: "{}" says that the weights are quantised, and this runner reads only F32, BF16 )"
                     "and F16; use the model that they were made from",
                     config.where(), key);
  }
  require_setting(config, "attention_chunk_size", nullptr);
  require_setting(config, "is_causal", true);
  require_setting(config, "rope_interleaved", false);
}

void require_whole_rotation(ObjectReader& config) { require_setting(config, "partial_rotary_factor", 1); }

void require_setting(ObjectReader& config, std::string_view key, const Json& implemented) {
  const Json* value = config.find(key);
  if (value == nullptr || same_value(*value, implemented)) return;
  throw InputError(R"({}: "{}" is {}, which would change the numbers and is not implemented; use a model {})",
                   config.where(), key, abbreviate(dump_spaced(*value), 60),
                   implemented.is_null() ? "without it" : "with " + dump_spaced(implemented));
}

}  // namespace assay::libtorch
