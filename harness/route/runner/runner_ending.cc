#include "harness/route/runner/runner_ending.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <span>
#include <vector>

#include "harness/base/child_process.h"
#include "harness/base/strings.h"
#include "harness/provenance/redact.h"
#include "harness/route/remote/far_names.h"
#include "harness/route/remote/prefix.h"
#include "harness/route/remote/remote_command.h"

namespace assay {
namespace {

using Cause = FarSideFault::Cause;

constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;
constexpr auto kCarrierLeads = std::to_array<std::string_view>(
    {"srun:", "slurmstepd", "ssh:", "debug1:", "debug2:", "debug3:", "Connection to ",
     "Connection closed by ", "Connection reset by ", "Shared connection to ", "Read from remote host ",
     "Received disconnect from ", "Disconnected from ", "Timeout, server "});

bool holds(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

// A far side's stderr, by who wrote it.
struct Voices {
  std::string runner;
  std::string carrier;  // ssh, srun, a banner, the login's start-up files
  Identity identity;
  bool shell_ended = false;
};

Voices separate(std::string_view output) {
  Voices voices;
  bool within_shell = !holds(output, kShellStarted);
  for (const std::string_view whole : split(output, '\n')) {
    const std::string_view line = trim(whole);
    if (const std::size_t at = line.find(kShellStarted);
        at != kNowhere && !within_shell && !line.starts_with("debug")) {
      const std::vector<std::string_view> names = split(line.substr(at + kShellStarted.size()), ' ');
      voices.identity = {.host = std::string(names.front()), .user = std::string(names.back())};
      within_shell = true;
    } else if (line.ends_with(kShellEnded)) {
      voices.runner += line.substr(0, line.size() - kShellEnded.size());
      voices.shell_ended = true;
      within_shell = false;
    } else if (!line.empty()) {
      const bool is_carriers =
          !within_shell || holds(line, "error: *** ") ||
          std::ranges::any_of(kCarrierLeads, [&](std::string_view lead) { return line.starts_with(lead); });
      (is_carriers ? voices.carrier : voices.runner).append(line).append("\n");
    }
  }
  return voices;
}

// The last few lines, on one.
std::string last_lines(std::string_view output) {
  const std::vector<std::string_view> lines = split(trim(output), '\n');
  const std::span last = std::span(lines).last(std::min<std::size_t>(lines.size(), 4));
  return abbreviate(fmt::to_string(fmt::join(last, " | ")), 600);
}

std::string describe_death(int status, std::string_view errors) {
  std::string message = "the runner died with " + describe_exit(status);
  if (status == 128 + SIGKILL) message += ", which often means that memory ran out";
  return trim(errors).empty() ? message : fmt::format("{}; it last said: {}", message, last_lines(errors));
}

std::string_view explain_failed_login(std::string_view said) {
  if (holds(said, "Host key verification failed")) {
    return "its host key is unknown or has changed; connect once with ssh and check the key";
  }
  if (holds(said, "Permission denied") || holds(said, "Too many authentication failures")) {
    return "it refused the login; assay types no password, so use a key, an agent or a shared connection";
  }
  return "ssh could not connect; check the name, the port and that the host is up";
}

// srun reports a task that ends by itself, and says more when the job was taken away.
bool lost_allocation(int status, std::string_view said) {
  return status != 0 && (!holds(said, "task 0:") || holds(said, "CANCELLED") ||
                         holds(said, "Force Terminated") || holds(said, "Job step aborted"));
}

}  // namespace

FarSideFault explain_exit(const RouteSpec& spec, const RunnerExit& exit) {
  const std::optional<SshCall> ssh = find_ssh(spec.prefix);
  const bool through_srun = find_srun(ssh ? ssh->remote : spec.prefix).has_value();
  const int status = exit.status;
  const bool not_found = !exit.had_answered && (status == kNotFound || status == kNotExecutable);
  if (!ssh && !through_srun) {
    return {not_found ? Cause::kNoCommand : Cause::kOther, describe_death(status, exit.error_output)};
  }

  const Voices voices = separate(exit.error_output);
  const auto quoting = [&](std::string_view message, std::string_view said) {
    return fmt::format("{}{}{}{}{}", message, kFarNamesFollow, ssh ? "ssh " + ssh->host : "srun",
                       trim(said).empty() ? "" : ": ", last_lines(said));
  };
  const std::string all = voices.runner + voices.carrier;
  if (ssh && (status == kSshFailed || (status > 128 && !voices.shell_ended))) {
    const std::string how = status == kSshFailed ? "exit code 255" : describe_exit(status);
    const std::string message =
        exit.had_answered || holds(exit.error_output, kShellStarted)
            ? fmt::format("the connection to the runner's host was lost (ssh ended with {})", how)
            : fmt::format("the host is unreachable: {} (ssh ended with {})", explain_failed_login(all), how);
    return {Cause::kUnreachable, quoting(message, all)};
  }
  if (not_found || (!exit.had_answered && through_srun && holds(all, "execve()"))) {
    return {Cause::kNoCommand,
            quoting("the runner's command was not found on the far side, or cannot be run; build assay there "
                    "and give the route that runner's path as \"command\"",
                    voices.carrier + voices.runner)};
  }
  if (through_srun && lost_allocation(status, all)) {
    return {Cause::kUnreachable, quoting(fmt::format("{} (srun ended with {})",
                                                     exit.had_answered ? "the runner's allocation was lost"
                                                                       : "srun got no allocation",
                                                     describe_exit(status)),
                                         all)};
  }
  std::string said = voices.runner;
  if (exit.had_answered) said = Redactor({}, voices.identity).text(said);  // it may go into a row
  return {Cause::kOther, quoting(describe_death(status, said), voices.carrier)};
}

}  // namespace assay
