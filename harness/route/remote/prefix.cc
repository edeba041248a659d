#include "harness/route/remote/prefix.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr std::string_view kSshOptionsWithValue = "BbcDEeFIiJLlmOoPpQRSWw";
constexpr auto kWrappers = std::to_array<std::string_view>(
    {"caffeinate", "env", "nice", "nohup", "setsid", "sshpass", "stdbuf", "sudo", "taskset", "timeout"});

struct NamingOption {
  std::string_view brief;
  std::string_view full;
  std::string_view placeholder;
};
constexpr auto kSrunNamingOptions = std::to_array<NamingOption>({{"-w", "--nodelist", "$HOST"},
                                                                 {"-x", "--exclude", "$HOST"},
                                                                 {"-M", "--clusters", "$HOST"},
                                                                 {"-A", "--account", "$USER"},
                                                                 {"--uid", "--uid", "$USER"},
                                                                 {"--mail-user", "--mail-user", "$USER"}});

std::string_view program_name(std::string_view word) { return word.substr(word.rfind('/') + 1); }

std::optional<std::size_t> find_program(std::span<const std::string> words, std::string_view name) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (program_name(words[at]) == name && words[at].find('=') == kNowhere) return at;
  }
  return std::nullopt;
}

// For ssh, the first value of a setting holds.
void set_once(std::string& setting, std::string_view value) {
  if (setting.empty()) setting = value;
}

void read_option(char letter, std::string_view value, SshCall& call) {
  if (letter == 'l') set_once(call.user, value);
  const std::size_t end = value.find_first_of("= ");
  if (letter != 'o' || end == kNowhere) return;
  const std::string key = to_lower(value.substr(0, end));
  value.remove_prefix(std::min(value.find_first_not_of("= ", end), value.size()));
  if (key == "user") set_once(call.user, value);
}

// "[user@]host" or "ssh://[user@]host[:port]".
void read_destination(std::string_view text, SshCall& call) {
  constexpr std::string_view kScheme = "ssh://";
  const bool is_uri = text.starts_with(kScheme);
  if (is_uri) text.remove_prefix(kScheme.size());
  if (is_uri && text.ends_with('/')) text.remove_suffix(1);
  if (const std::size_t at = text.rfind('@'); at != kNowhere) {
    set_once(call.user, text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  if (const std::size_t colon = text.rfind(':'); is_uri && colon != kNowhere && !text.ends_with(']')) {
    text = text.substr(0, colon);
  }
  call.host = text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

void hide_srun_names(std::span<std::string> words) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::string& word = words[at];
    for (const NamingOption& option : kSrunNamingOptions) {
      const std::string joined = std::string(option.full) + '=';
      if (word == option.brief || word == option.full) {
        if (at + 1 < words.size()) words[at + 1] = option.placeholder;
      } else if (word.starts_with(joined) || word.starts_with(option.brief)) {
        word = joined + std::string(option.placeholder);
      }
    }
  }
}

}  // namespace

std::optional<SshCall> find_ssh(std::span<const std::string> prefix) {
  const std::optional<std::size_t> ssh = find_program(prefix, "ssh");
  if (!ssh || (*ssh > 0 && std::ranges::count(kWrappers, program_name(prefix[0])) == 0)) return std::nullopt;
  SshCall call{.has_password_helper = find_program(prefix.first(*ssh), "sshpass").has_value()};
  std::size_t at = 0;
  while (at <= *ssh) call.client.push_back(prefix[at++]);
  // Options may follow the destination too.
  for (bool options_ended = false; at < prefix.size(); ++at) {
    const std::string_view word = prefix[at];
    const bool is_option = !options_ended && word.size() > 1 && word.starts_with('-');
    if (is_option && word == "--") {
      options_ended = true;
      continue;
    }
    if (!is_option && !call.host.empty()) break;
    call.client.emplace_back(word);
    if (!is_option) {
      read_destination(word, call);
    } else if (const std::size_t letter = word.find_first_of(kSshOptionsWithValue); letter != kNowhere) {
      const bool is_apart = letter + 1 == word.size() && at + 1 < prefix.size();
      if (is_apart) call.client.push_back(prefix[++at]);
      read_option(word[letter], is_apart ? std::string_view(prefix[at]) : word.substr(letter + 1), call);
    }
  }
  if (call.host.empty()) return std::nullopt;
  const std::span<const std::string> rest = prefix.subspan(at);
  call.remote.assign(rest.begin(), rest.end());
  return call;
}

std::optional<std::size_t> find_srun(std::span<const std::string> words) {
  return find_program(words, "srun");
}

SrunRequest srun_request(std::span<const std::string> prefix) {
  SrunRequest request;
  for (const std::string& word : prefix.subspan(find_srun(prefix).value_or(prefix.size()))) {
    const std::string_view value = std::string_view(word).substr(word.find('=') + 1);
    request.is_exclusive = request.is_exclusive || word == "--exclusive";
    request.has_gpu = request.has_gpu || word.starts_with("--gpus") || word.starts_with("-G") ||
                      value.starts_with("gpu:") || word == "--gres=gpu";
  }
  return request;
}

std::vector<std::string> hide_names(std::span<const std::string> prefix) {
  std::vector<std::string> hidden;
  std::vector<std::string> rest(prefix.begin(), prefix.end());
  while (const std::optional<SshCall> ssh = find_ssh(rest)) {
    hidden.insert(hidden.end(), {"ssh", ssh->user.empty() ? "$HOST" : "$USER@$HOST"});
    rest = ssh->remote;
  }
  if (const std::optional<std::size_t> srun = find_srun(rest))
    hide_srun_names(std::span(rest).subspan(*srun));
  hidden.insert(hidden.end(), rest.begin(), rest.end());
  return hidden;
}

}  // namespace assay
