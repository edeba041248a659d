// What a route may show in a record. Anything that is not known here is withheld, whatever it looks like.
#pragma once

#include <filesystem>
#include <string_view>

namespace assay {

// A flag, a variable or a key of a request whose value is a setting, in any of its spellings: "--ctx-size",
// "LLAMA_ARG_CTX_SIZE", "ctx_size".
bool is_setting_name(std::string_view name);

// A program that starts others or serves models, or one of its subcommands.
bool is_known_program(std::string_view word);

// A value that is no credential wherever it stands: a few short numbers, a switch, a variable's name.
bool is_harmless_value(std::string_view value);

// In a command that runs in `folder`: such a value, a variable, a container image or a path.
bool is_harmless_word(std::string_view word, const std::filesystem::path& folder);

// What people give as the key of a server that checks none, and a model may well write.
bool is_stand_in_key(std::string_view value);

// A part of a URL's path that APIs have in common.
bool is_common_url_segment(std::string_view segment);

// A name in a URL's query whose value is no credential.
bool is_harmless_in_query(std::string_view name);

// Under such a name even a harmless value is withheld, and even a short one is masked in an echo.
bool names_credential(std::string_view name);

}  // namespace assay
