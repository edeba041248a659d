#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "harness/protocol/tokens.h"

namespace assay {

// A model's tokenizer.json. Cheap to copy, and safe to share between threads.
class Tokenizer {
 public:
  // Throws InputError if the file is absent or damaged.
  explicit Tokenizer(const std::filesystem::path& file);

  // Adds no special tokens, and text that spells one stays ordinary text.
  TokenIds encode(std::string_view text) const;

  // The text that `ids` add when they follow other text. Special tokens are spelled out, and bytes that
  // are not UTF-8 become U+FFFD. Throws InputError for an id that is negative.
  std::string decode(std::span<const TokenId> ids) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace assay
