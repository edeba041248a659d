#include "harness/provenance/model_files.h"

#include <algorithm>
#include <array>
#include <set>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/object_reader.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr auto kTextFiles = std::to_array<std::string_view>(
    {"README.md", "added_tokens.json", "chat_template.jinja", "chat_template.json", "config.json",
     "generation_config.json", "merges.txt", "preprocessor_config.json", "processor_config.json",
     "special_tokens_map.json", "tokenizer.json", "tokenizer.model", "tokenizer_config.json",
     "video_preprocessor_config.json", "vocab.json", "vocab.txt"});

bool is_licence(std::string_view name) {
  const std::string lower = to_lower(name);
  return (lower.starts_with("license") || lower.starts_with("licence") || lower.starts_with("notice")) &&
         !lower.ends_with('~');
}

// As in "model-00001-of-00002.safetensors". An adapter's or an optimiser's tensors have other names.
bool is_shard(std::string_view name) {
  return name.starts_with("model") && name.ends_with(".safetensors") &&
         name.find("-of-") != std::string_view::npos;
}

}  // namespace

bool holds_weights(std::string_view name) {
  return name.ends_with(".safetensors") || name.ends_with(".gguf");
}

bool is_model_file(std::string_view name, ModelParts parts) {
  if (name.find('/') != std::string_view::npos) return false;
  if (std::ranges::count(kTextFiles, name) > 0 || is_licence(name)) return true;
  return parts == ModelParts::kAll && (name == kWeightsFile || name == kWeightIndexFile || is_shard(name));
}

std::set<std::string> weight_hashes(const FileDigests& files) {
  std::set<std::string> hashes;
  for (const auto& [name, digest] : files) {
    if (holds_weights(name)) hashes.insert(digest.sha256);
  }
  return hashes;
}

bool holds_checkpoint(const fs::path& folder) {
  std::error_code error;
  return fs::exists(folder / kWeightsFile, error) || fs::exists(folder / kWeightIndexFile, error);
}

std::vector<std::string> list_indexed_shards(const fs::path& folder) {
  const fs::path path = folder / kWeightIndexFile;
  if (std::error_code error; !fs::exists(path, error)) return {};
  const Json index = read_json_file(path);
  ObjectReader reader(index, path.string());
  const Json& weight_map = reader.require("weight_map");
  if (!weight_map.is_object() || weight_map.empty()) {
    reader.fail("weight_map", "an object that gives each tensor's file");
  }
  std::set<std::string> shards;
  for (const auto& [tensor, file] : weight_map.get_ref<const Json::object_t&>()) {
    if (!file.is_string() || !stays_inside_folder(file.get_ref<const std::string&>())) {
      throw InputError("{}: the tensor \"{}\" is placed in {}, which is not a file inside the model's folder",
                       path.string(), tensor, abbreviate(dump_compact(file), 100));
    }
    shards.insert(file.get<std::string>());
  }
  return {shards.begin(), shards.end()};
}

std::vector<std::string> list_model_files(const fs::path& folder, ModelParts parts) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw InputError("cannot read the model's folder {}: {}", folder.string(), error.message());

  const std::vector<std::string> shards =
      parts == ModelParts::kAll ? list_indexed_shards(folder) : std::vector<std::string>();
  std::set<std::string> names(shards.begin(), shards.end());
  for (const std::string& shard : shards) {
    if (fs::is_regular_file(folder / shard, error)) continue;
    throw InputError("{} is missing, though {} names it; download or copy the model again",
                     (folder / shard).string(), kWeightIndexFile);
  }
  for (const auto& entry : entries) {
    const std::string name = entry.path().filename();
    if (!is_model_file(name, parts) || (!shards.empty() && is_shard(name))) continue;
    if (entry.is_regular_file(error)) {
      names.insert(name);
    } else if (!entry.exists(error)) {
      throw InputError("{} is a link to a file that is gone; copy a folder out of a cache with `cp -RL`",
                       entry.path().string());
    }
  }
  return {names.begin(), names.end()};
}

FileDigests digest_model_files(const fs::path& folder, ModelParts parts) {
  FileDigests digests;
  for (const std::string& name : list_model_files(folder, parts)) digests[name] = digest_file(folder / name);
  return digests;
}

}  // namespace assay
