// Recognises credentials in text by their shape or their place.
#pragma once

#include <cstddef>
#include <string_view>

namespace assay {

// The length of the credential that starts at `at`, or 0: a well-known kind of key, what follows "Bearer ",
// the user and password of a URL, or the value in NAME=value for a secret name. A value that starts with
// "$" is a placeholder or a variable, and no credential.
std::size_t secret_length_at(std::string_view text, std::size_t at);

// Whether a variable, flag or header of this name holds a credential: HF_TOKEN, --api-key, Authorization.
bool is_secret_name(std::string_view name);

// A letter, a digit, "_", "-", "." or a byte of a non-ASCII character.
bool is_name_character(char byte);

// The run of name characters that ends `text`.
std::string_view last_name(std::string_view text);

}  // namespace assay
