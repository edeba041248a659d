// Which files make up a model.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/provenance/sha256.h"

namespace assay {

enum class ModelParts : char { kTextOnly, kAll };

// Whether a file of this name, at the top of a model's folder, belongs to `parts`. Text is the config,
// tokenizer, chat template, model card and licence; all adds the safetensors weights and their index.
bool is_model_file(std::string_view name, ModelParts parts);

// Sorted names of the model's files in `folder`. Throws InputError if it is not a folder.
std::vector<std::string> list_model_files(const std::filesystem::path& folder, ModelParts parts);

FileDigests digest_model_files(const std::filesystem::path& folder, ModelParts parts);

}  // namespace assay
