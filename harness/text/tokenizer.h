#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/protocol/tokens.h"

namespace assay {

// Bytes of a text, from `begin` up to `end`.
struct TextRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// A token that holds part of a character covers the whole character.
struct Token {
  TokenId id = 0;
  TextRange range;
};

TokenIds ids_of(std::span<const Token> tokens);

// A model's tokenizer.json. Cheap to copy, and safe to share between threads. It never truncates or pads,
// and text that is not UTF-8 is an InputError.
class Tokenizer {
 public:
  // Throws InputError if the file is absent or damaged.
  // The control tokens are the special tokens, and the added tokens in brackets that `markup` spells.
  explicit Tokenizer(const std::filesystem::path& file, std::string_view markup = {});

  // Adds no special tokens, and text that spells one stays ordinary text.
  TokenIds encode(std::string_view text) const;

  // The same for each of `texts` where it follows other text, so with no space put before it.
  std::vector<std::vector<Token>> encode_continuations(std::span<const std::string> texts) const;

  // Control tokens are real here, except those that touch one of the ascending `ordinary` ranges.
  std::vector<Token> encode_markup(std::string_view text, std::span<const TextRange> ordinary) const;

  // Where `text` spells control tokens, in order.
  std::vector<TextRange> find_control_tokens(std::string_view text) const;

  std::optional<TokenId> find_id(std::string_view spelling) const;

  // The text that `ids` add when they follow other text. Special tokens are spelled out, and bytes that
  // are not UTF-8 become U+FFFD. Throws InputError for an id that is negative. An id past the vocabulary,
  // which a padded output head can give, adds nothing.
  std::string decode(std::span<const TokenId> ids) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace assay
