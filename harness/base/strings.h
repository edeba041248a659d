#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

inline constexpr std::size_t kNowhere = std::string_view::npos;

std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string to_lower(std::string_view text);  // ASCII letters only
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// The pieces between separators, empty ones too. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// In UTF-8.
inline bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// A line feed, or in a text without one, an old Mac's carriage return.
inline char line_end_of(std::string_view text) {
  return text.find('\n') == std::string_view::npos ? '\r' : '\n';
}

// Calls `visit` with each of the pieces that split() would give and its number from 1. A list of them would
// take sixteen times the size of a text of empty lines.
template <typename Visit>
void for_each_line(std::string_view text, char line_end, const Visit& visit) {
  for (std::size_t number = 1;; ++number) {
    const std::size_t end = text.find(line_end);
    visit(text.substr(0, end), number);
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + 1);
  }
}

// UTF-8 code points.
std::size_t count_characters(std::string_view text);

// At most `most` characters, with "..." after them if the text was longer.
std::string abbreviate(std::string_view text, std::size_t most);

// Lower-case ASCII letters and digits, with one hyphen for each run of anything else.
std::string slug(std::string_view text);

// "1 case", "2 cases".
std::string counted(std::size_t count, std::string_view noun);

// `; did you mean "x"?` for the known word that `word` could be a misspelling of, else "".
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

// The suggestion if there is one, else the known words, to end a message with.
std::string suggestion_or_list(std::string_view word, const std::vector<std::string>& known);

// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// "a, b or c", with `conjunction` before the last.
std::string in_words(const std::vector<std::string>& items, std::string_view conjunction);

}  // namespace assay
