// The C interface of the Rust libraries.
//
// A function that takes `error` returns false or null on a failure, a panic included, and writes the reason
// there. Slices are borrowed for the call; no pointer but a slice's may be null. Objects may be shared
// between threads, and each is released by its own `_free`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

extern "C" {

struct AssayBytes {
  const char* data;
  std::size_t size;
};

struct AssayTexts {
  const AssayBytes* data;
  std::size_t size;
};

struct AssayIds {
  const std::int32_t* data;  // none is negative
  std::size_t size;
};

// Appends bytes to a buffer that its maker owns.
struct AssaySink {
  void* target;
  void (*append)(void* target, AssayBytes bytes) noexcept;
};

// Tokenizers. None truncates, pads or adds tokens of its own.

struct AssayTokenizer;

struct AssayToken {
  std::uint32_t text;  // which of the batch's texts
  std::int32_t id;
  std::uint32_t begin;  // bytes of that text; a token with part of a character covers the whole of it
  std::uint32_t end;
};

// `description` gets {"stages": {"normalizer", "pre_tokenizer", "decoder"}, "added_tokens"}, each as in
// tokenizer.json.
AssayTokenizer* assay_tokenizer_new(AssayBytes file, AssaySink description, AssaySink error);
// The same vocabulary behind other stages. It matches no special token, and no added token in `unmatched`.
AssayTokenizer* assay_tokenizer_derive(const AssayTokenizer* base, AssayBytes stages, AssayIds unmatched,
                                       AssaySink error);
// `tokens` gets an array of AssayToken.
bool assay_tokenizer_encode(const AssayTokenizer* tokenizer, AssayTexts texts, AssaySink tokens,
                            AssaySink error);
// Only the added tokens of the encoding, which is far less work.
bool assay_tokenizer_find_added(const AssayTokenizer* tokenizer, AssayTexts texts, AssaySink tokens,
                                AssaySink error);
// Decodes `first_piece` and then the pieces of `ids`. An id outside the vocabulary has no piece.
bool assay_tokenizer_decode(const AssayTokenizer* tokenizer, AssayBytes first_piece, AssayIds ids,
                            AssaySink text, AssaySink error);
// `id` becomes -1 if no token has that spelling.
bool assay_tokenizer_find_id(const AssayTokenizer* tokenizer, AssayBytes spelling, std::int64_t* id,
                             AssaySink error);
void assay_tokenizer_free(AssayTokenizer* tokenizer);

// Jinja templates.

struct AssayTemplate;

// Gets its arguments as a JSON array. Writes its result and returns true, or its error and returns false.
using AssayHostFunction = bool (*)(AssayBytes arguments, AssaySink reply) noexcept;

// `tojson` gets [value, {named arguments}] and `strftime_now` gets [format]. `fuel` bounds each rendering.
AssayTemplate* assay_template_new(AssayBytes source, std::uint64_t fuel, AssayHostFunction tojson,
                                  AssayHostFunction strftime_now, AssaySink error);
bool assay_template_render(const AssayTemplate* jinja, AssayBytes variables, AssaySink text, AssaySink error);
void assay_template_free(AssayTemplate* jinja);

// JSON Schema. `draft` is 4, 6, 7, 2019 or 2020, and `format` is an annotation in all. Nothing is read from a
// URL or a file.

struct AssaySchema;

// If the schema fails the meta-schema, `fault` gets {"path", "message"}.
bool assay_schema_check(AssayBytes schema, std::uint32_t draft, AssaySink fault, AssaySink error);
AssaySchema* assay_schema_new(AssayBytes schema, std::uint32_t draft, AssaySink error);
// Text that is not JSON is not accepted.
bool assay_schema_accepts(const AssaySchema* schema, AssayBytes instance, bool* accepted, AssaySink error);
void assay_schema_free(AssaySchema* schema);
}

namespace assay::bridge {

inline AssayBytes bytes(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view view(AssayBytes text) { return {text.data, text.size}; }

inline AssaySink into(std::string& buffer) {
  return {&buffer, [](void* target, AssayBytes text) noexcept {
            static_cast<std::string*>(target)->append(view(text));
          }};
}

template <typename Number>
std::vector<Number> numbers_in(const std::string& buffer) {
  std::vector<Number> numbers(buffer.size() / sizeof(Number));
  if (!numbers.empty()) std::memcpy(numbers.data(), buffer.data(), buffer.size());
  return numbers;
}

}  // namespace assay::bridge
