#include "runners/libtorch/models/architecture.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "harness/base/object_reader.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

// A classifier or a model with its own code can share a model_type with the language model.
void require_language_model(ObjectReader& config) {
  for (const std::string& name : config.strings("architectures").value_or(std::vector<std::string>{})) {
    if (!name.ends_with("ForCausalLM")) config.fail("architectures", "a causal language model");
  }
  if (const Json* code = config.object("auto_map");
      code != nullptr && code->contains("AutoModelForCausalLM")) {
    throw InputError(
        R"({}: "auto_map" says that the model has code of its own, which this runner cannot run)",
        config.where());
  }
}

}  // namespace

Architecture read_architecture(const std::filesystem::path& folder) {
  const std::map<std::string, Architecture (*)(ObjectReader&)> readers = {{"lfm2", read_lfm2},
                                                                          {"llama", read_llama}};
  const std::filesystem::path path = folder / "config.json";
  const Json json = read_json_file(path);
  ObjectReader config(json, path.string());

  const std::string name = config.required_string("model_type");
  const auto reader = readers.find(name);
  if (reader == readers.end()) {
    throw InputError(R"({}: unknown architecture: "model_type" is "{}", and this runner implements {})",
                     config.where(), name, fmt::join(std::views::keys(readers), ", "));
  }
  require_language_model(config);
  require_setting(config, "quantization_config", nullptr);
  require_setting(config, "per_layer_config", nullptr);
  require_setting(config, "sliding_window", nullptr);
  require_setting(config, "attention_chunk_size", nullptr);
  require_setting(config, "is_causal", true);
  require_setting(config, "hidden_act", "silu");

  Architecture architecture = reader->second(config);
  architecture.name = name;
  return architecture;
}

}  // namespace assay::libtorch
