#include "runners/libtorch/models/architecture.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "harness/base/errors.h"
#include "harness/base/json.h"
#include "runners/libtorch/models/config.h"

namespace assay::libtorch {
namespace {

// Microsoft's checkpoints still name the code that transformers has since taken in, and runs in its place.
bool is_phi3_code(const std::string& model_type, const Json& name) {
  return model_type == "phi3" && plain_text(name).ends_with("modeling_phi3.Phi3ForCausalLM");
}

// A classifier or a model with its own code can share a model_type with the language model.
void require_language_model(ConfigReader& config, const std::string& model_type) {
  for (const std::string& name : config.strings("architectures").value_or(std::vector<std::string>{})) {
    if (!name.ends_with("ForCausalLM") && name != "Gemma3ForConditionalGeneration" &&
        name != "Gemma4UnifiedForConditionalGeneration") {
      config.fail("architectures", "a causal language model");
    }
  }
  const Json* code = config.object("auto_map");
  const Json* own_class = code != nullptr ? find_member(*code, "AutoModelForCausalLM") : nullptr;
  if (own_class != nullptr && !is_phi3_code(model_type, *own_class)) {
    throw InputError(
        R"({}: "auto_map" says that the model has code of its own, which this runner cannot run)",
        config.where());
  }
}

}  // namespace

Architecture read_architecture(const std::filesystem::path& folder) {
  const std::map<std::string, Architecture (*)(ConfigReader&)> readers = {
      {"gemma3", read_gemma3},
      {"gemma3_text", read_gemma3_text},
      {"gemma4_unified", read_gemma4_unified},
      {"gemma4_unified_text", read_gemma4_unified_text},
      {"granite", read_granite},
      {"lfm2", read_lfm2},
      {"llama", read_llama},
      {"mistral", read_mistral},
      {"phi3", read_phi3},
      {"qwen2", read_qwen2},
      {"qwen3", read_qwen3},
      {"smollm3", read_smollm3}};
  const std::filesystem::path path = folder / "config.json";
  const Json json = read_json_file(path);
  ConfigReader config(json, path.string());

  const std::string name = config.required_string("model_type");
  const auto reader = readers.find(name);
  if (reader == readers.end()) {
    throw InputError(R"({}: unknown architecture: "model_type" is "{}", and this runner implements {})",
                     config.where(), name, fmt::join(std::views::keys(readers), ", "));
  }
  require_language_model(config, name);
  require_plain_decoder(config);

  Architecture architecture = reader->second(config);
  architecture.name = name;
  return architecture;
}

}  // namespace assay::libtorch
