#include "harness/route/route_secrets.h"

#include <curl/curl.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/http/http_client.h"
#include "harness/provenance/redact.h"
#include "harness/provenance/secrets.h"
#include "harness/route/harmless.h"
#include "harness/route/recorded_route.h"
#include "harness/text/schema_walk.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere

namespace assay {
namespace {

using Kind = Withheld::Kind;

constexpr std::size_t kLeastCredential = 4;
constexpr std::size_t kLeastUnknown = 6;
constexpr std::size_t kLeastDistinctive =
    8;                                     // a shorter one is masked only as a whole word, and in no answer
constexpr std::size_t kTellingStart = 16;  // a server may cut a secret short

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// "production", "on-call", "Customer Support".
bool is_plain_word(std::string_view text) {
  if (text.size() >= kTellingStart && text.find(' ') == kNowhere) return false;
  bool starts_word = true;
  for (const char c : text) {
    const bool separates = c == ' ' || c == '-' || c == '_';
    if (!separates && (c < 'a' || c > 'z') && (!starts_word || c < 'A' || c > 'Z')) return false;
    starts_word = separates;
  }
  return true;
}

// NOLINTBEGIN(*-reinterpret-cast): OpenSSL takes unsigned bytes
std::string base64(std::string_view text) {
  std::string encoded(((text.size() + 2) / 3 * 4) + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(text.data()),
                                 static_cast<int>(text.size())));
  return encoded;
}
// NOLINTEND(*-reinterpret-cast)

std::string unescape_url_part(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> plain(
      curl_easy_unescape(nullptr, text.c_str(), 0, nullptr), curl_free);
  return plain ? plain.get() : text;
}

// JSON may spell any character as "\u003d", as Google's does, and a URL as "%3d".
std::string without_ascii_escapes(const std::string& text) {
  if (text.find('%') == kNowhere && text.find("\\u00") == kNowhere) return text;
  return percent_decoded(replace_all(text, "\\u00", "%"));
}

// Masks each stretch that `secret` has too, if it holds the piece at `anchor` and is long enough to tell.
std::string mask_around(std::string_view text, std::string_view secret, std::size_t anchor) {
  const std::string_view piece = secret.substr(anchor, kLeastDistinctive);
  std::string masked;
  std::size_t copied = 0;
  for (std::size_t at = text.find(piece); at != kNowhere; at = text.find(piece, std::max(copied, at + 1))) {
    const auto end = static_cast<std::size_t>(
        std::ranges::mismatch(text.substr(at), secret.substr(anchor)).in1 - text.begin());
    std::size_t start = at;
    while (start > copied && at - start < anchor && text[start - 1] == secret[anchor - (at - start) - 1])
      --start;
    const bool in_a_word =
        (start > 0 && is_alphanumeric(text[start - 1])) || (end < text.size() && is_alphanumeric(text[end]));
    if (end - start < std::min(kTellingStart, secret.size())) continue;
    if (in_a_word && secret.size() < kLeastDistinctive) continue;
    masked.append(text.substr(copied, start - copied)).append(kSecretPlaceholder);
    copied = end;
  }
  return masked.append(text.substr(copied));
}

}  // namespace

RouteSecrets::RouteSecrets(const RouteSpec& spec, const std::function<std::string()>& public_text) {
  if (spec.server && spec.server->api_key_env) {
    const std::string& variable = *spec.server->api_key_env;
    api_key_ = std::string(trim(environment_variable(variable.c_str()).value_or("")));
    if (api_key_->empty()) {
      throw InputError("the route takes its API key from the environment variable {}, which is not set",
                       variable);
    }
    add_with_parts({*api_key_, Kind::kCredential});
    if (api_key_->size() >= kTellingStart) {
      add(to_lower(*api_key_), Kind::kCredential);
      // In base 64, its spelling depends on how many bytes come before it.
      for (std::size_t skipped = 0; skipped < 3; ++skipped)
        add(base64(api_key_->substr(skipped)), Kind::kCredential);
    }
  }
  for (const Withheld& withheld : record_route(spec).withheld) add_with_parts(withheld);
  if (!spec.server || spec.server->launch) add_inherited_credentials();

  const std::string known = public_text && !spellings_.empty() ? public_text() : "";
  std::erase_if(spellings_, [&](Spelling& spelling) {
    if (known.find(spelling.text.substr(0, kTellingStart)) == kNowhere) return false;
    spelling.masks_answers = false;
    return !spelling.is_credential;
  });
  std::ranges::stable_sort(spellings_, std::greater(), [](const Spelling& item) { return item.text.size(); });
}

// One part may come back alone: of "Bearer KEY", "a=KEY; b=KEY", "KEY,KEY" or "user:KEY".
void RouteSecrets::add_with_parts(const Withheld& withheld) {
  const std::string_view whole = trim(withheld.value);
  add(whole, withheld.kind);
  if (withheld.kind == Kind::kCredential && whole.find(':') != kNowhere) {
    add(base64(unescape_url_part(std::string(whole))),
        Kind::kCredential);  // as basic authentication sends it
  }
  std::string spaced(whole);
  std::ranges::replace_if(
      spaced, [](char c) { return std::string_view("\t\r\n;,&:\"'").find(c) != kNowhere; }, ' ');
  const std::vector<std::string_view> parts = split(spaced, ' ');
  bool is_credential = withheld.kind == Kind::kCredential;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::string_view part = parts[i];
    const std::size_t equals = part.find('=');
    const bool is_assigned = equals != kNowhere && part.find_first_not_of('=', equals) != kNowhere;
    if (i == 0 && parts.size() > 1 && !is_assigned && is_plain_word(part) && whole[part.size()] != ',') {
      is_credential = is_credential || names_credential(part);  // a scheme, a user, or a header's name
      continue;
    }
    const bool is_named = is_assigned && names_credential(part.substr(0, equals));
    if (is_assigned) part.remove_prefix(equals + 1);
    const Kind unknown = is_assigned ? Kind::kUnknown : Kind::kFragment;
    // Beside its session, a cookie holds such things as "theme=dark".
    add(part, is_named || (is_credential && !is_assigned) ? Kind::kCredential : unknown);
  }
}

void RouteSecrets::add(std::string_view secret, Kind kind) {
  const bool is_credential = kind == Kind::kCredential;
  if (secret.starts_with('$')) {
    std::string variable(secret);
    std::erase_if(variable, [](char c) { return c == '$' || c == '{' || c == '}'; });
    const std::optional<std::string> value = environment_variable(variable.c_str());
    if (is_credential && value && !value->starts_with('$')) add(*value, kind);
  }
  if (secret.size() < (is_credential ? kLeastCredential : kLeastUnknown)) return;
  if (secret == "true" || secret == "false" || (!is_credential && is_harmless_value(secret))) return;
  if (kind == Kind::kFragment && is_plain_word(secret)) return;

  const bool masks_answers = secret.size() >= kLeastDistinctive &&
                             !(is_credential ? is_stand_in_key(secret) : is_plain_word(secret));
  const std::string plain(secret);
  const std::string quoted = dump_compact(plain);
  const std::string in_json = quoted.substr(1, quoted.size() - 2);
  for (const std::string& text :
       {plain, in_json, replace_all(in_json, "/", "\\/"), escape_url_part(plain), unescape_url_part(plain)}) {
    if (text.size() < kLeastCredential) continue;
    const auto found = std::ranges::find(spellings_, text, &Spelling::text);
    Spelling& spelling = found != spellings_.end() ? *found : spellings_.emplace_back(Spelling{.text = text});
    spelling.is_credential = spelling.is_credential || is_credential;
    spelling.masks_answers = spelling.masks_answers || masks_answers;
  }
}

// A program that the route starts has this process's variables too, such as HF_TOKEN.
void RouteSecrets::add_inherited_credentials() {
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == kNowhere || !is_secret_name(text.substr(0, equals))) continue;
    const std::string_view value = trim(text.substr(equals + 1));
    if (value.size() >= kLeastDistinctive) add(value, Kind::kCredential);
  }
}

std::vector<std::string> RouteSecrets::credentials() const {
  std::vector<std::string> texts;
  for (const Spelling& spelling : spellings_) {
    if (spelling.is_credential && spelling.masks_answers) texts.push_back(spelling.text);
  }
  return texts;
}

// A server may cut a credential at either end, and anything else at its end.
std::string RouteSecrets::mask_as_written(std::string text, bool is_answer) const {
  for (const Spelling& spelling : spellings_) {
    if (is_answer && !spelling.masks_answers) continue;
    text = mask_around(text, spelling.text, 0);
    for (std::size_t anchor = kLeastDistinctive;
         spelling.is_credential && anchor + kLeastDistinctive <= spelling.text.size();
         anchor += kLeastDistinctive)
      text = mask_around(text, spelling.text, anchor);
  }
  return text;
}

std::string RouteSecrets::mask(std::string text, bool is_answer) const {
  if (spellings_.empty()) return text;
  if (const std::string plain = without_ascii_escapes(text); plain != text) {
    if (std::string masked = mask_as_written(plain, is_answer); masked != plain) return masked;
  }
  return mask_as_written(std::move(text), is_answer);
}

}  // namespace assay
