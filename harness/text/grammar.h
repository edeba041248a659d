// Holds an answer to a JSON Schema, token by token, with llguidance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "harness/base/json.h"
#include "harness/protocol/tokens.h"
#include "harness/text/number_watch.h"

struct AssayMatcher;

namespace assay {

// Whether the library has a grammar for `schema`, or knows that nothing fits it.
bool grammar_can_express(const Json& schema);

// Here a schema is in draft 2020-12, as enforceable_part gives it. Needs no model. Throws an InputError that
// says "unsupported" for a schema that cannot be honoured in full, with its JSON path where that can be
// found, and for a prefill that cannot start an answer.
void check_grammar(const Json& schema, std::string_view prefill);

// A model's tokens as a trie. Slow to build, cheap to copy, and safe to share between threads.
class GrammarVocabulary {
 public:
  // `size` is the model's, which may differ from the tokenizer's. Throws InputError for a file that is absent
  // or damaged, or whose tokens do not stand for bytes.
  GrammarVocabulary(const std::filesystem::path& tokenizer_file, std::size_t size);

  // Byte n has id n.
  static GrammarVocabulary of_bytes();

 private:
  friend class GrammarMatcher;
  friend bool grammar_can_express(const Json& schema);
  struct State;
  explicit GrammarVocabulary(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

// One answer in the making. Every failure is an InputError, after which the matcher is of no further use.
class GrammarMatcher {
 public:
  // Compiles the schema and reads the prefill, and refuses as check_grammar does.
  GrammarMatcher(GrammarVocabulary vocabulary, const Json& schema, std::string_view prefill);

  // Whether the answer is whole and nothing can follow it.
  bool complete() const;

  // The tokens that must come next. A last one that could merge with what follows is left to the model.
  TokenIds forced();

  // A bit for each token that may come next, from the lowest bit of the first word on. It has `end_tokens`
  // just where the answer may end, no other control token, and no digit that would make a number too large to
  // read.
  std::vector<std::uint32_t> allowed(std::span<const TokenId> end_tokens);

  void append(std::span<const TokenId> tokens);

 private:
  GrammarVocabulary vocabulary_;
  std::unique_ptr<AssayMatcher, void (*)(AssayMatcher*)> matcher_;
  NumberWatch numbers_;
};

}  // namespace assay
