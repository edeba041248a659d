// A model's way with text: its tokenizer, chat template and end tokens. Needs no weights.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "harness/protocol/tokens.h"
#include "harness/text/chat_template.h"  // IWYU pragma: export
#include "harness/text/tokenizer.h"
#include "harness/text/turns.h"

namespace assay {

// Cheap to copy, and safe to share between threads.
class ModelText {
 public:
  // Throws an InputError that names the file that is absent or damaged.
  explicit ModelText(const std::filesystem::path& model_folder);

  // The chat template over `turns` with the generation prompt, then `prefill`, as ids. The last turn is the
  // case's context. Does the whole work on every call. Throws InputError if the template refuses.
  Prompt encode_prompt(std::span<const Turn> turns, std::string_view prefill) const;

  const Tokenizer& tokenizer() const;
  const TokenIds& end_tokens() const;                  // ascending, and never empty
  std::optional<std::int64_t> context_length() const;  // from config.json
  const std::string& tokenizer_sha256() const;         // of tokenizer.json
  const std::string& template_sha256() const;          // of the template's text

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

// SHA-256 of the ids written as compact JSON.
std::string input_sha256(std::span<const TokenId> ids);

}  // namespace assay
