// Which files make up a model.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/provenance/sha256.h"

namespace assay {

inline constexpr std::string_view kWeightsFile = "model.safetensors";
inline constexpr std::string_view kWeightIndexFile = "model.safetensors.index.json";

enum class ModelParts : char { kTextOnly, kAll };

// Whether a file of this name, at the top of a model's folder, belongs to `parts`. Text is the config,
// tokenizer, chat template, model card and licence; all adds the safetensors weights and their index.
bool is_model_file(std::string_view name, ModelParts parts);

// Whether a file of this name holds tensors, as a runner or a server loads them. An index holds none.
bool holds_weights(std::string_view name);

// The hashes of those that do, whatever their names.
std::set<std::string> weight_hashes(const FileDigests& files);

// Whether the folder has safetensors weights, or their index.
bool holds_checkpoint(const std::filesystem::path& folder);

// The weight files that the index in `folder` names, sorted; none if there is no index. Throws InputError
// if the index is damaged or names a file outside the folder.
std::vector<std::string> list_indexed_shards(const std::filesystem::path& folder);

// Sorted names of the model's files in `folder`; with an index, the shards are those that it names. Throws
// InputError if it is not a folder, if a shard is missing, or if one of the files is a broken link.
std::vector<std::string> list_model_files(const std::filesystem::path& folder, ModelParts parts);

FileDigests digest_model_files(const std::filesystem::path& folder, ModelParts parts);

}  // namespace assay
