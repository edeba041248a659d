#include "harness/route/remote/remote_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>

#include "harness/base/shell_word.h"
#include "harness/base/strings.h"
#include "harness/route/remote/prefix.h"

namespace assay {
namespace {

constexpr int kConnectSeconds = 20;

std::string quote_argument(std::string_view word) {
  for (const std::string_view home : {"~/", "$HOME/"}) {
    if (word.starts_with(home)) return "~/" + shell_word(word.substr(home.size()));
  }
  return shell_word(word);
}

// The first word is a file's name if the far side has such a file, and otherwise text for the shell.
template <typename Finish>
std::string with_words(const std::string& before, std::span<const std::string> words, const Finish& finish) {
  if (words.empty()) return finish(before);
  // As in ["cd", "assay", "&&", "./runner"], which ssh by itself would hand to the shell.
  const bool as_they_are = std::ranges::count(words, "&&") > 0;
  std::string rest;
  for (const std::string& word : words.subspan(1)) rest += ' ' + (as_they_are ? word : quote_argument(word));
  const auto starting_with = [&](const std::string& first) {
    return finish(fmt::format("{}{}{}{}", before, before.empty() ? "" : " ", first, rest));
  };
  const std::string& first = words.front();
  const std::string file = quote_argument(first);
  if (file == first) return starting_with(file);
  return fmt::format("test -e {} && eval {}; eval {}", file, shell_word(starting_with(file) + "; exit"),
                     shell_word(starting_with(first)));
}

// Options of assay's own come last, so the prefix's hold.
Command ssh_command(const SshCall& ssh, double timeout_s, const std::string& line) {
  Command command{.argv = ssh.client};
  const auto set = [&](const std::string& option) {
    command.argv.insert(command.argv.end(), {"-o", option});
  };
  if (!ssh.has_password_helper && environment_variable("SSH_ASKPASS_REQUIRE") != "force") {
    set("BatchMode=yes");
    // The ssh to a jump host does not get that option, and would wait at the terminal.
    command.environment = {{"SSH_ASKPASS_REQUIRE", "force"}, {"SSH_ASKPASS", "false"}};
  }
  set(fmt::format("ConnectTimeout={}", kConnectSeconds));
  // ssh gives up after four intervals, so a silent connection is noticed before a request times out.
  set(fmt::format("ServerAliveInterval={}", static_cast<int>(std::clamp(timeout_s / 5, 1.0, 15.0))));
  set("ServerAliveCountMax=3");
  command.argv.insert(command.argv.end(), {"-T", "--", line});
  return command;
}

// A name that the prefix gives follows the mark.
std::vector<std::string> with_job_name(std::vector<std::string> words, std::string_view mark) {
  const std::optional<std::size_t> srun = find_srun(words);
  if (!srun) return words;
  const std::string name = fmt::format("{}{}", kJobNameStart, mark);
  for (std::size_t at = *srun + 1; at < words.size(); ++at) {
    const bool is_value = words[at - 1] == "-J" || words[at - 1] == "--job-name";
    for (const std::string_view option : {"", "--job-name=", "-J"}) {
      if (option.empty() ? is_value : words[at].starts_with(option) && words[at] != option) {
        words[at].insert(option.size(), name + '-');
        return words;
      }
    }
  }
  words.insert(words.begin() + static_cast<std::ptrdiff_t>(*srun) + 1, "--job-name=" + name);
  return words;
}

// What comes before srun may tell it where its cluster is, and its folder holds squeue and scancel too.
std::vector<std::string> shell_beside_srun(std::vector<std::string> words) {
  const std::optional<std::size_t> srun = find_srun(words);
  if (!srun) return {"sh"};
  const std::string folder = words[*srun].substr(0, words[*srun].rfind('/') + 1);
  words.resize(*srun);
  words.insert(words.end(), {"sh", "-s"});
  if (!folder.empty()) words.push_back(folder);
  return words;
}

}  // namespace

std::string shell_line(std::span<const std::string> lead, std::span<const std::string> command) {
  return with_words("", lead, [&](const std::string& before) {
    return with_words(before, command, [](const std::string& line) { return line; });
  });
}

Command command_behind_prefix(const RouteSpec& spec, const std::vector<std::string>& command,
                              std::string_view mark) {
  if (const std::optional<SshCall> ssh = find_ssh(spec.prefix)) {
    // `setenv` is for csh. The trap keeps the shell waiting, so that a runner that a signal killed gives
    // 128 plus the signal, and not the 255 of a lost connection.
    return ssh_command(*ssh, spec.timeout_s,
                       fmt::format("export {0}={1} || setenv {0} {1}; trap 'echo {2} >&2' EXIT; "
                                   "sh -c 'echo {3}`uname -n` `id -un` >&2'; {4}",
                                   kMarkVariable, mark, kShellEnded, kShellStarted,
                                   shell_line(with_job_name(ssh->remote, mark), command)));
  }
  Command whole{.argv = with_job_name(spec.prefix, mark)};
  whole.argv.insert(whole.argv.end(), command.begin(), command.end());
  return whole;
}

Command far_shell(const RouteSpec& spec) {
  const std::optional<SshCall> ssh = find_ssh(spec.prefix);
  if (!ssh) return {.argv = shell_beside_srun(spec.prefix)};
  return ssh_command(*ssh, RouteSpec().timeout_s, shell_line(shell_beside_srun(ssh->remote), {}));
}

}  // namespace assay
