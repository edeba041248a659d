// JSON with its keys in file order, because the order changes the prompt.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

using Json = nlohmann::ordered_json;

inline constexpr int kMaxJsonDepth = 128;

// Parses one document, after an optional byte-order mark. Bad syntax, a duplicate key and nesting past
// kMaxJsonDepth are InputErrors that give `origin`, line and column. `first_line` is where `text` starts.
Json parse_json(std::string_view text, std::string_view origin, std::size_t first_line = 1);

// Throws what parse_json would, and keeps no list's items meanwhile, so a large file takes little memory.
void check_json(std::string_view text, std::string_view origin, std::size_t first_line = 1);

// The same rules without a message, and a byte-order mark is bad syntax.
std::optional<Json> try_parse_json(std::string_view text);

Json read_json_file(const std::filesystem::path& path);

// Writers keep non-ASCII characters as they are, and replace bytes that are not UTF-8 with U+FFFD.
std::string dump_compact(const Json& value);   // {"a":[1,2]}
std::string dump_spaced(const Json& value);    // {"a": [1, 2]}
std::string dump_indented(const Json& value);  // two spaces a level, no final newline

// A null pointer if `parent` is no object or lacks the key.
const Json* find_member(const Json& parent, std::string_view key);
// The same with JSON's null in its place, so that calls can be nested.
const Json& json_member(const Json& parent, std::string_view key);

// A string as it is, and anything else as compact JSON.
std::string plain_text(const Json& value);

// Equal type and value. 1 and 1.0 are the same number, and the order of an object's keys does not count.
bool same_value(const Json& a, const Json& b);

}  // namespace assay

// An absent value is null.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(assay::Json& json, const std::optional<T>& value) {
    json = value ? assay::Json(*value) : assay::Json(nullptr);
  }
  static void from_json(const assay::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

// Maps a struct onto an object with its members' names. On reading, every member must be there.
#define ASSAY_JSON_STRUCT NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE
// The same, but a missing member keeps its default: for formats that gain keys between releases.
#define ASSAY_JSON_STRUCT_WITH_DEFAULTS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
// Only the writing half, for a struct whose reader has rules of its own.
#define ASSAY_JSON_WRITER NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE
