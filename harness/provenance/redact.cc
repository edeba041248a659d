#include "harness/provenance/redact.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <system_error>
#include <utility>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/provenance/secrets.h"

namespace assay {
namespace {

constexpr std::string_view kHome = "$HOME";
constexpr std::string_view kHost = "$HOST";
constexpr std::string_view kOtherFolder = "$PATH/";
constexpr std::string_view kSecret = kSecretPlaceholder;
constexpr std::string_view kUser = "$USER";

constexpr std::string_view kPathStops = " \t\r\n\"'`\\,;:()[]{}<>|";

// A full stop after a name ends the sentence.
std::string_view name_at(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (end < text.size() && is_name_character(text[end])) ++end;
  while (end > at && text[end - 1] == '.') --end;
  return text.substr(at, end - at);
}

bool starts_name(std::string_view text, std::size_t at) {
  return at == 0 || !is_name_character(text[at - 1]);
}

// Not the slash of "org/name", "</s>", "http://host/v1" or "POST /v1/completions".
bool starts_path(std::string_view text, std::size_t at) {
  if (text[at] != '/' || at + 1 == text.size() || !is_name_character(text[at + 1])) return false;
  const std::string_view before = text.substr(0, at);
  if (before.ends_with("GET ") || before.ends_with("POST ")) return false;
  return before.empty() || std::string_view(" \t\r\n\"'`=:,;([{>@").find(before.back()) != kNowhere ||
         before.ends_with("file://") || before.ends_with("\\n") || last_name(before) == "-I" ||
         last_name(before) == "-L";
}

// A path may hold spaces when it is in quotes, or is all of the text.
std::string_view path_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (at == 0 || text[at - 1] == '"' || text[at - 1] == '\'') {
    const std::string_view spaced = rest.substr(0, rest.find_first_of(kPathStops.substr(1)));
    const std::string_view after = rest.substr(spaced.size());
    const bool closed = at == 0 ? after.empty() : after.starts_with(text[at - 1]);
    if (closed && spaced.find(" /") == kNowhere && spaced.find(" -") == kNowhere) return spaced;
  }
  return rest.substr(0, rest.find_first_of(kPathStops));
}

// The word that introduces what comes at `at`, as in "--user alice", "USER=alice" and "host: gpu".
std::string_view label_before(std::string_view text, std::size_t at, std::string_view outer_label) {
  if (at == 0) return outer_label;
  std::string_view before = text.substr(0, at);
  if (before.ends_with(' ')) before.remove_suffix(1);
  if (before.ends_with('=') || before.ends_with(':')) before.remove_suffix(1);
  return last_name(before);
}

bool is_no_word(std::string_view name) {
  return name.size() >= 6 && name.find_first_of("0123456789.-_") != kNowhere;
}

struct Place {
  std::string_view before;
  std::string_view after;
  std::string label;  // in lower case
  bool in_path = false;
};

bool names_host(std::string_view name, const Place& place, std::string_view host) {
  const std::string machine = to_lower(host.substr(0, host.find('.')));
  if (machine.empty() || machine == "localhost") return false;
  const bool same = to_lower(name) == to_lower(host) || to_lower(name) == machine;
  if (same && (is_no_word(name) || place.in_path || place.after.starts_with(":/"))) return true;
  const bool is_address = place.before.ends_with("://") || place.before.ends_with('@') ||
                          place.label.ends_with("host") || place.label.ends_with("hostname") ||
                          place.label.ends_with("nodelist") || place.label == "ssh";
  return is_address && (same || to_lower(name).starts_with(machine + "."));
}

bool names_user(std::string_view name, const Place& place, std::string_view user) {
  return name == user &&
         (is_no_word(name) || place.in_path || place.after.starts_with('@') || place.before.ends_with('~') ||
          place.label.ends_with("user") || place.label.ends_with("username") || place.label == "logname" ||
          place.label == "-l");
}

// The user, the host or a flag's secret value, if one starts at `at`.
std::optional<Replacement> identify(std::string_view text, std::size_t at, std::string_view outer_label,
                                    bool in_path, const Identity& identity) {
  const std::string name(starts_name(text, at) ? name_at(text, at) : "");
  if (name.empty()) return std::nullopt;
  const Place place{.before = text.substr(0, at),
                    .after = text.substr(at + name.size()),
                    .label = to_lower(label_before(text, at, outer_label)),
                    .in_path = in_path};
  if (place.label.starts_with("--") && is_secret_name(place.label)) {
    return Replacement{std::string(text.substr(at, text.find_first_of(" \t\r\n\"'", at) - at)),
                       std::string(kSecret)};
  }
  if (names_user(name, place, identity.user)) return Replacement{name, std::string(kUser)};
  if (names_host(name, place, identity.host)) return Replacement{name, std::string(kHost)};
  return std::nullopt;
}

std::string without_final_slashes(std::string path) {
  while (path.ends_with('/')) path.pop_back();
  return path;
}

// "/home/alice" out of "/mnt/home/alice/notes"; empty if the path is in no home folder.
std::string_view home_within(std::string_view path) {
  if (path == "/root" || path.starts_with("/root/")) return path.substr(0, 5);
  for (const std::string_view parent : {"/home/", "/Users/"}) {
    const std::size_t at = path.find(parent);
    const std::string_view user = at == kNowhere ? "" : name_at(path, at + parent.size());
    if (!user.empty()) return path.substr(0, at + parent.size() + user.size());
  }
  return {};
}

}  // namespace

Identity current_identity() {
  // Once, since getpwuid is not for two threads.
  static const Identity kAccount = [] {
    const passwd* user = ::getpwuid(::getuid());  // NOLINT(concurrency-mt-unsafe)
    return user != nullptr ? Identity{.home = user->pw_dir, .user = user->pw_name} : Identity();
  }();
  Identity identity = kAccount;
  identity.home = environment_variable("HOME").value_or(identity.home);
  if (identity.user.empty()) identity.user = environment_variable("USER").value_or("");
  if (std::array<char, 256> host{}; ::gethostname(host.data(), host.size() - 1) == 0)
    identity.host = host.data();
  return identity;
}

Redactor::Redactor(std::vector<Replacement> replacements, Identity identity)
    : identity_(std::move(identity)) {
  replacements.push_back({identity_.home, std::string(kHome)});
  for (Replacement& replacement : replacements) {
    if (replacement.value.starts_with('/')) {
      replacement.value = without_final_slashes(replacement.value);
      // The same folder is often met again with its links resolved.
      std::error_code error;
      const std::string resolved = without_final_slashes(fs::canonical(replacement.value, error));
      if (!error) replacements_.push_back({resolved, replacement.placeholder});
    }
    replacements_.push_back(std::move(replacement));
  }
  std::erase_if(replacements_, [](const Replacement& replacement) { return replacement.value.empty(); });
  std::ranges::stable_sort(replacements_, std::greater(),
                           [](const Replacement& r) { return r.value.size(); });
}

const Replacement* Redactor::replacement_at(std::string_view text, std::size_t at) const {
  for (const Replacement& replacement : replacements_) {
    if (!text.substr(at).starts_with(replacement.value)) continue;
    const bool starts = replacement.value.starts_with('/') ? starts_path(text, at) : starts_name(text, at);
    const bool whole = starts && name_at(text, at + replacement.value.size()).empty();
    if (whole || (replacement.placeholder == kSecret && replacement.value.size() >= 8)) return &replacement;
  }
  return nullptr;
}

std::string Redactor::text(std::string_view original) const { return labelled_text(original, {}); }

Json Redactor::json(const Json& original) const { return labelled_json(original, {}); }

std::string Redactor::labelled_text(std::string_view original, std::string_view label) const {
  if (is_secret_name(label) && !original.empty() && !original.starts_with('$')) return std::string(kSecret);
  std::string out;
  std::size_t path_end = 0;
  for (std::size_t at = 0; at < original.size();) {
    const auto emit = [&](std::string_view piece, std::size_t replaced) {
      out += piece;
      at += replaced;
    };
    const bool is_path = at >= path_end && starts_path(original, at);
    const std::string_view path = is_path ? path_at(original, at) : "";
    if (is_path) path_end = at + path.size();

    if (const Replacement* replacement = replacement_at(original, at)) {
      emit(replacement->placeholder, replacement->value.size());
    } else if (const std::size_t length = secret_length_at(original, at); length > 0) {
      emit(kSecret, length);
    } else if (is_path) {
      emit(kOtherFolder, path.rfind('/', path.find_last_not_of('/')) + 1);
    } else if (const std::optional<Replacement> name =
                   identify(original, at, label, at < path_end, identity_)) {
      emit(name->placeholder, name->value.size());
    } else {
      emit(original.substr(at, 1), 1);
    }
  }
  return out;
}

Json Redactor::labelled_json(const Json& original, std::string_view label) const {
  if (original.is_string()) return labelled_text(original.get_ref<const std::string&>(), label);
  if (!original.is_structured()) return original;

  Json out(original.type());
  if (original.is_array()) {
    std::string_view previous;
    for (const Json& item : original) {
      out.push_back(labelled_json(item, previous));
      const std::string_view word =
          item.is_string() ? std::string_view(item.get_ref<const std::string&>()) : "";
      const bool introduces = (word.starts_with('-') || word == "ssh") && word.find('=') == kNowhere;
      previous = introduces ? word : "";
    }
    return out;
  }
  for (const auto& [key, value] : original.get_ref<const Json::object_t&>()) {
    const std::string redacted = text(key);
    std::string unique = redacted;
    for (int copy = 2; out.contains(unique); ++copy) unique = fmt::format("{} ({})", redacted, copy);
    out[unique] = labelled_json(value, key);
  }
  return out;
}

std::vector<PrivateText> find_private_text(std::string_view text) {
  std::vector<PrivateText> found;
  std::size_t path_end = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t length = secret_length_at(text, at); length > 0) {
      const std::string_view start = text.substr(at, std::min<std::size_t>(length / 4, 6));
      found.push_back({PrivateText::Kind::kSecret, at, fmt::format("{}...", start)});
      at += length - 1;
    } else if (at >= path_end && starts_path(text, at)) {
      const std::string_view path = path_at(text, at);
      path_end = at + path.size();
      if (const std::string_view home = home_within(path); !home.empty()) {
        found.push_back({PrivateText::Kind::kHomePath, at, std::string(home)});
      }
    }
  }
  return found;
}

}  // namespace assay
