// Small tokenizers and model folders that the tests write themselves.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/text/tokenizer.h"
#include "tests/support/folders.h"

namespace assay {

inline constexpr TokenId kBos = 256;    // <s>
inline constexpr TokenId kEnd = 257;    // </s>
inline constexpr TokenId kTurn = 258;   // <|turn|>
inline constexpr TokenId kSpace = 259;  // of the SentencePiece vocabulary

inline constexpr std::string_view kTurnsTemplate =
    "{{ bos_token }}{% for m in messages %}<|turn|>{{ m.role }}:{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant:{% endif %}";

// A tokenizer.json in which byte n has id n, followed by the three control tokens.
class TinyTokenizer {
 public:
  // As GPT-2's, but with no splitting into words, so that a token may span anything.
  static TinyTokenizer byte_level() {
    TinyTokenizer tiny(false);
    tiny.json["pre_tokenizer"] = tiny.json["decoder"] = Json::parse(
        R"({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false})");
    return tiny;
  }

  // As Llama 2's. `scheme` says which stretches get a space before them: "first" or "always", or "legacy"
  // for the normalizer that older files have instead.
  static TinyTokenizer sentence_piece(std::string_view scheme) {
    TinyTokenizer tiny(true);
    if (scheme == "legacy") {
      tiny.json["normalizer"] = Json::parse(R"({"type": "Sequence", "normalizers": [
          {"type": "Prepend", "prepend": "▁"},
          {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]})");
    } else {
      tiny.json["pre_tokenizer"] = {
          {"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", scheme}, {"split", false}};
    }
    tiny.json["decoder"] = Json::parse(R"({"type": "Sequence", "decoders": [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"},
        {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]})");
    tiny.add_piece("▁");
    return tiny;
  }

  TokenId add_piece(const std::string& piece) {
    Json& vocabulary = json["model"]["vocab"];
    const auto id = static_cast<TokenId>(vocabulary.size());
    return vocabulary.emplace(piece, id).first->get<TokenId>();
  }

  TokenId add_token(const std::string& spelling, bool special) {
    const TokenId id = add_piece(spelling);
    json["added_tokens"].push_back({{"id", id},
                                    {"content", spelling},
                                    {"special", special},
                                    {"single_word", false},
                                    {"lstrip", false},
                                    {"rstrip", false},
                                    {"normalized", false}});
    return id;
  }

  // Makes `word` one token of a byte-level vocabulary.
  TokenId add_word(std::string_view word) {
    std::string piece = byte_piece(word.front());
    TokenId id = 0;
    for (const char byte : word.substr(1)) {
      json["model"]["merges"].push_back(Json::array({piece, byte_piece(byte)}));
      piece += byte_piece(byte);
      id = add_piece(piece);
    }
    return id;
  }

  Tokenizer load() const {
    const TempFolder folder;
    return Tokenizer(folder.write("tokenizer.json", json.dump()));
  }

  // A whole model folder but for the weights.
  void write_model(const TempFolder& folder, std::string_view chat_template = kTurnsTemplate) const {
    folder.write("tokenizer.json", json.dump());
    const Json config = {{"bos_token", "<s>"}, {"eos_token", "</s>"}, {"chat_template", chat_template}};
    folder.write("tokenizer_config.json", config.dump());
  }

  Json json = Json::parse(R"({"version": "1.0", "added_tokens": [],
                              "model": {"type": "BPE", "vocab": {}, "merges": []}})");

 private:
  explicit TinyTokenizer(bool byte_fallback) {
    json["model"]["byte_fallback"] = byte_fallback;
    for (int byte = 0; byte < 256; ++byte) {
      add_piece(byte_fallback ? fmt::format("<0x{:02X}>", byte) : byte_piece(static_cast<char>(byte)));
    }
    for (const char* spelling : {"<s>", "</s>", "<|turn|>"}) add_token(spelling, true);
  }

  // GPT-2 spells the bytes that do not print as U+0100 and up.
  static std::string byte_piece(char byte) {
    int code = static_cast<unsigned char>(byte);
    if (code <= ' ') {
      code += 256;
    } else if (code >= 127 && code <= 160) {
      code += 289 - 127;
    } else if (code == 173) {
      code = 323;
    }
    if (code < 128) return {static_cast<char>(code)};
    return {static_cast<char>(0xC0 | (code >> 6)), static_cast<char>(0x80 | (code & 0x3F))};
  }
};

// Expected ids: a number stands for itself, and a text for its bytes.
template <typename... Parts>
TokenIds ids(const Parts&... parts) {
  TokenIds all;
  const auto append = [&]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      all.push_back(part);
    } else {
      for (const char byte : std::string_view(part)) all.push_back(static_cast<unsigned char>(byte));
    }
  };
  (append(parts), ...);
  return all;
}

// SmolLM2-135M-Instruct at its pinned revision, if the Hugging Face cache has it.
inline std::optional<fs::path> cached_smollm2() {
  const fs::path home = environment_variable("HF_HOME").value_or(environment_variable("HOME").value_or("") +
                                                                 "/.cache/huggingface");
  const fs::path folder = fs::path(environment_variable("HF_HUB_CACHE").value_or((home / "hub").string())) /
                          "models--HuggingFaceTB--SmolLM2-135M-Instruct/snapshots" /
                          "12fd25f77366fa6b3b4b768ec3050bf629380bac";
  return fs::exists(folder / "tokenizer.json") ? std::optional(folder) : std::nullopt;
}

}  // namespace assay
