// What a model's configuration files say about text, in any of the layouts that transformers has saved.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "harness/protocol/tokens.h"

namespace assay {

struct TextSettings {
  std::string chat_template;
  std::filesystem::path template_file;
  std::map<std::string, std::string> special_tokens;  // spellings, by names such as "bos_token"
  TokenIds end_tokens;                                // from generation_config.json, then config.json
  std::optional<std::int64_t> context_length;
};

// Throws InputError if a file is damaged or there is no chat template. No one file has to be there.
TextSettings read_text_settings(const std::filesystem::path& model_folder);

}  // namespace assay
