#include "harness/provenance/secrets.h"

#include <algorithm>
#include <array>

#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr auto kKeyPrefixes =
    std::to_array<std::string_view>({"hf_", "sk-", "gsk_", "nvapi-", "xai-", "AIza", "AKIA", "ghp_", "gho_",
                                     "github_pat_", "glpat-", "xoxb-"});
constexpr std::size_t kLeastKeyLength = 16;  // after the prefix

constexpr auto kSecretEndings = std::to_array<std::string_view>(
    {"api_key", "apikey", "access_key", "secret_key", "secret", "password", "passwd", "authorization",
     "cookie", "hf_token", "hub_token", "api_token", "auth_token", "access_token", "session_token"});
// Too common to mean a credential anywhere but in a URL's query.
constexpr auto kSecretQueryEndings =
    std::to_array<std::string_view>({"key", "token", "sig", "signature", "credential"});
constexpr auto kProseAfterBearer =
    std::to_array<std::string_view>({"token", "tokens", "authentication", "of"});

bool is_digit_or_capital(char byte) { return (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'Z'); }

bool is_key_character(char byte) {
  return is_digit_or_capital(byte) || (byte >= 'a' && byte <= 'z') || byte == '_' || byte == '-';
}

bool ends_with_any(std::string_view text, const auto& endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return text.ends_with(ending); });
}

std::string_view up_to_any(std::string_view text, std::string_view stops) {
  return text.substr(0, text.find_first_of(stops));
}

std::size_t key_length(std::string_view text) {
  for (const std::string_view prefix : kKeyPrefixes) {
    if (!text.starts_with(prefix)) continue;
    const std::string_view rest = text.substr(prefix.size());
    const std::string_view body(rest.begin(), std::ranges::find_if_not(rest, is_key_character));
    // Words alone, as in hf_hub_download_timeout, are a name.
    if (body.size() >= kLeastKeyLength && std::ranges::any_of(body, is_digit_or_capital)) {
      return prefix.size() + body.size();
    }
  }
  return 0;
}

bool introduces_secret(std::string_view before_equals) {
  const std::string_view name = last_name(before_equals);
  before_equals.remove_suffix(name.size());
  const bool in_query = before_equals.ends_with('?') || before_equals.ends_with('&');
  return is_secret_name(name) || (in_query && ends_with_any(to_lower(name), kSecretQueryEndings));
}

}  // namespace

bool is_name_character(char byte) {
  return is_key_character(byte) || byte == '.' || static_cast<unsigned char>(byte) >= 0x80;
}

std::string_view last_name(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && is_name_character(text[start - 1])) --start;
  return text.substr(start);
}

bool is_secret_name(std::string_view name) {
  // In capitals it is a variable; eos_token is part of a model.
  return name.ends_with("_TOKEN") || name.ends_with("_KEY") || name == "--token" ||
         ends_with_any(replace_all(to_lower(name), "-", "_"), kSecretEndings);
}

std::size_t secret_length_at(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::string_view rest = text.substr(at);
  const bool after_escape = before.ends_with("\\n") || before.ends_with("\\t");
  if (rest.starts_with('$') || (!before.empty() && is_key_character(before.back()) && !after_escape))
    return 0;

  if (before.ends_with("://")) {
    const std::size_t user_end = up_to_any(rest, "/ \t\r\n\"").rfind('@');
    if (user_end != std::string_view::npos) return user_end;
  }
  if (before.ends_with("Bearer ") || before.ends_with("bearer ")) {
    const std::string_view value = up_to_any(rest, " \t\r\n\"'\\,;)");
    if (std::ranges::count(kProseAfterBearer, up_to_any(value, ".")) == 0) return value.size();
  }
  if (before.ends_with('=') && introduces_secret(before.substr(0, at - 1))) {
    if (rest.starts_with("Bearer ")) return 0;  // the credential is the next word
    if (const std::size_t length = up_to_any(rest, " \t\r\n\"'\\&").size(); length > 0) return length;
  }
  return key_length(rest);
}

}  // namespace assay
