#include "harness/route/screen.h"

#include <fmt/ranges.h>

#include <optional>
#include <system_error>

#include "harness/base/strings.h"
#include "harness/provenance/redact.h"
#include "harness/route/harmless.h"

namespace assay {
namespace {

using Kind = Withheld::Kind;

constexpr std::string_view kSpaces = " \t\r\n";

Kind kind_under(std::string_view name) { return names_credential(name) ? Kind::kCredential : Kind::kUnknown; }

bool is_url(std::string_view text) { return text.starts_with("http://") || text.starts_with("https://"); }

// "--ctx-size" or "-ngl", but not "-pOpenSesame".
bool is_flag(std::string_view name) {
  constexpr std::size_t kLongestShortFlag = 5;
  if (name.starts_with("--")) {
    return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == kNowhere;
  }
  return name.starts_with('-') && name.size() <= kLongestShortFlag && !is_harmless_value(name);
}

// The NAME of NAME=value. A key in base 32 or 64 may end in "=" too.
std::optional<std::string_view> assigned_name(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || text.find_first_not_of('=', equals) == kNowhere) return std::nullopt;
  const std::string_view name = text.substr(0, equals);
  const bool is_variable = name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == kNowhere;
  return is_variable ? std::optional(name) : std::nullopt;
}

// What a short flag means depends on the program.
std::string_view long_name(std::string_view program, std::string_view flag) {
  if (program == "sshpass" && flag == "-p") return "--password";
  if (program == "llama-server" && flag == "-c") return "--ctx-size";
  if (program == "srun" && flag == "-p") return "--partition";
  if (program == "srun" && flag == "-C") return "--constraint";
  if (program == "run" && flag == "-v") return "--volume";  // docker's and podman's
  return flag;
}

// The length of the first word of a line for a shell.
std::size_t word_length(std::string_view line) {
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && kSpaces.find(c) != kNowhere) return at;
    if (c == '\\' && quote != '\'') {
      ++at;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  return line.size();
}

}  // namespace

// Where a word stands in its command.
struct Screen::Place {
  bool in_script = false;
  bool wants_program = true;
  std::string program;
  std::string flag;         // the last one; a credential's may take several values
  bool after_flag = false;  // right after it
};

std::string Screen::withhold(std::string_view value, Kind kind) {
  withheld_.push_back({std::string(value), kind});
  return std::string(kSecretPlaceholder);
}

// A name that is not plain may be a key that ends in "=".
std::string Screen::query_pair(std::string_view pair) {
  constexpr std::size_t kLongestName = 24;
  const std::size_t equals = pair.find('=');
  const std::string_view name = pair.substr(0, equals);
  if (equals > kLongestName || pair.find_first_not_of('=', equals) == kNowhere)
    return withhold(pair, Kind::kUnknown);
  if (is_harmless_in_query(name)) return std::string(pair);
  return fmt::format("{}={}", name, withhold(pair.substr(equals + 1), kind_under(name)));
}

std::string Screen::url(std::string_view address) {
  const std::size_t start = address.find("://") + 3;
  std::string shown(address.substr(0, start));
  std::string_view rest = address.substr(start);
  if (const std::size_t at = rest.substr(0, rest.find_first_of("/?#")).rfind('@'); at != kNowhere) {
    shown += withhold(rest.substr(0, at), Kind::kCredential) + '@';
    rest.remove_prefix(at + 1);
  }
  const std::size_t query = rest.find_first_of("?#");
  const std::vector<std::string_view> segments = split(rest.substr(0, query), '/');
  shown += segments.front();
  for (std::size_t i = 1; i < segments.size(); ++i) {
    shown += '/';
    // Azure's deployment is the name of a model.
    const bool is_harmless = is_common_url_segment(segments[i]) || segments[i - 1] == "deployments";
    shown += is_harmless ? std::string(segments[i]) : withhold(segments[i], Kind::kUnknown);
  }
  if (query == kNowhere) return shown;
  char separator = rest[query];
  for (const std::string_view pair : split(rest.substr(query + 1), '&')) {
    shown += std::exchange(separator, '&') + query_pair(pair);
  }
  return shown;
}

Json Screen::headers(Json object) {
  for (auto& [name, value] : object.get_ref<Json::object_t&>()) {
    value = withhold(plain_text(value), kind_under(name));
  }
  return object;
}

std::string Screen::value_of(std::string_view name, std::string_view value) {
  if (names_credential(name)) return withhold(value, Kind::kCredential);
  if (is_url(value)) return url(value);
  if (const std::optional<Json> json = value.starts_with('{') ? try_parse_json(value) : std::nullopt) {
    return dump_compact(members(*json));
  }
  return is_setting_name(name) || is_harmless_value(value) ? std::string(value)
                                                           : withhold(value, Kind::kUnknown);
}

Json Screen::member(std::string_view name, const Json& value, bool in_credential) {
  in_credential = in_credential || names_credential(name);
  if (value.is_null() || value.is_boolean()) return value;
  if (!value.is_structured()) {
    const std::string text = plain_text(value);
    const std::string shown = in_credential ? withhold(text, Kind::kCredential) : value_of(name, text);
    return shown == text ? value : Json(shown);
  }
  // The names within these are the user's own.
  const bool is_data = name == "schema" || name == "json_schema" || name == "logit_bias";
  if (is_data && !in_credential) return value;
  Json shown = value;
  if (shown.is_array()) {
    for (Json& item : shown) item = member(name, item, in_credential);
  } else {
    for (auto& [key, item] : shown.get_ref<Json::object_t&>()) item = member(key, item, in_credential);
  }
  return shown;
}

std::string Screen::shell_line(std::string_view line) {
  Place place{.in_script = true};
  std::vector<std::string> shown;
  for (line = trim(line); !line.empty();) {
    const std::string_view written = line.substr(0, word_length(line));
    std::string text(written);
    std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
    const std::string screened = word(text, place);
    shown.push_back(screened == text ? std::string(written) : screened);
    line = trim(line.substr(written.size()));
  }
  return fmt::to_string(fmt::join(shown, " "));
}

std::string Screen::word(std::string_view text, Place& place) {
  const bool after_flag = std::exchange(place.after_flag, false);
  const bool in_credential = names_credential(place.flag);
  if (text == "&&" || text == "||" || text == ";" || text == "|") {
    place = {.in_script = place.in_script};
    return std::string(text);
  }
  const std::string_view name = text.substr(0, text.find('='));
  // A key may start with a hyphen.
  const bool may_be_a_key = after_flag && in_credential && !is_setting_name(name);
  if (is_flag(name) && !may_be_a_key) {
    place.flag = long_name(place.program, name);
    place.after_flag = name == text;
    if (place.after_flag) return std::string(text);
    return fmt::format("{}={}", name, value_of(place.flag, text.substr(name.size() + 1)));
  }
  if (in_credential) return withhold(text, Kind::kCredential);
  if (after_flag && is_setting_name(place.flag)) return value_of(place.flag, text);

  const bool is_script = !place.in_script && text.find_first_of(kSpaces) != kNowhere &&
                         (place.wants_program || (after_flag && (place.flag == "-c" || place.flag == "-lc")));
  if (std::error_code error; is_script && !std::filesystem::exists(folder_ / text, error)) {
    place.wants_program = false;
    return shell_line(text);
  }
  if (const std::optional<std::string_view> variable = assigned_name(text)) {
    return fmt::format("{}={}", *variable, value_of(*variable, text.substr(variable->size() + 1)));
  }
  if (is_url(text) || text.starts_with("{\"")) return value_of("", text);

  const bool is_program = std::exchange(place.wants_program, false) && name == text;
  const bool is_model_or_folder = place.flag.empty() && (place.program == "serve" || place.program == "cd");
  if (is_program || is_model_or_folder || is_known_program(text)) {
    place.program = text.substr(text.rfind('/') + 1);
    place.flag.clear();
    place.wants_program = place.program == "env" || place.program == "exec";
    return std::string(text);
  }
  if (is_harmless_word(text, folder_)) return std::string(text);
  return withhold(text, place.in_script && !after_flag ? Kind::kFragment : Kind::kUnknown);
}

std::vector<std::string> Screen::command(const std::vector<std::string>& words) {
  Place place;
  std::vector<std::string> shown;
  shown.reserve(words.size());
  for (const std::string& text : words) shown.push_back(word(text, place));
  return shown;
}

}  // namespace assay
