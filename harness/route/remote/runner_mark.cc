#include "harness/route/remote/runner_mark.h"

#include <fmt/format.h>

#include <random>
#include <stdexcept>

#include "harness/base/child_process.h"
#include "harness/base/errors.h"
#include "harness/route/remote/prefix.h"
#include "harness/route/remote/remote_command.h"
#include "harness/route/remote/route_host.h"

namespace assay {
namespace {

// A mark is its owner's digits and then its own.
constexpr std::size_t kOwnerDigits = 20;
constexpr std::size_t kMarkDigits = 30;
constexpr std::string_view kDigits = "0123456789abcdef";
constexpr std::string_view kMarkFollows = "its mark is ";
constexpr Seconds kPatience(50);

// Each defines `marked`, which lists ids and fails if it cannot tell, and `end`, which gets the round and the
// ids. The mark reaches ps's list only through the environment of a marked process.
constexpr std::string_view kForProcesses = R"sh(
marked() {
  if [ -r /proc/self/environ ]; then
    grep -lsF "$variable=$mark" /proc/[0-9]*/environ | cut -d/ -f3
  else
    all=$(ps -xEww -o pid= -o command=) || return
    printf '%s\n' "$all" | while read -r id rest; do
      case "$rest" in *"export $variable="*) ;; *" $variable=$mark"*) echo "$id" ;; esac
    done
  fi
}
end() { if [ "$1" -lt 3 ]; then kill -TERM $2; else kill -KILL $2; fi; }
)sh";

constexpr std::string_view kForJobs = R"sh(
[ -z "$1" ] || PATH="$1:$PATH"
marked() {
  all=$(squeue -h -u "$(id -un)" -o '%i %j' && squeue -h -s -u "$(id -un)" -o '%i %j') || return
  printf '%s\n' "$all" | while read -r id name; do
    case "$name" in "$job$mark"*) echo "$id" ;; esac
  done
}
end() { [ "$1" -gt 0 ] || scancel $2; }
)sh";

// The verdict goes to stderr, which can still be read after an interrupt.
constexpr std::string_view kRounds = R"sh(
round=0
while ids=$(marked); do
  if [ -z "$ids" ]; then
    if [ "$round" = 0 ]; then echo verdict=absent >&2; else echo verdict=ended >&2; fi
    exit
  fi
  if [ "$round" = 20 ]; then echo verdict=left >&2; exit; fi
  end "$round" "$ids"
  round=$((round + 1))
  sleep 1
done
)sh";

std::string random_digits(std::size_t count) {
  std::random_device source;
  std::string digits;
  while (digits.size() < count) digits += kDigits[source() % kDigits.size()];
  return digits;
}

bool has_digits(std::string_view text, std::size_t count) {
  return text.size() == count && text.find_first_not_of(kDigits) == std::string_view::npos;
}

struct ScriptResult {
  int status = 0;
  std::string error_output;
};

ScriptResult run_script(const RouteSpec& spec, const std::string& script) {
  try {
    ChildProcess shell(far_shell(spec));
    shell.write(script, kPatience);
    const int status = shell.stop(kPatience);
    return {.status = status, .error_output = shell.error_output()};
  } catch (const std::runtime_error&) {
    return {.status = kSshFailed};
  }
}

std::string& current_owner() {
  static std::string owner = random_digits(kOwnerDigits);
  return owner;
}

}  // namespace

const std::string& runner_owner() { return current_owner(); }

void set_runner_owner(const std::string& owner) {
  if (!has_digits(owner, kOwnerDigits)) {
    throw InputError("a runner's mark has {} hexadecimal digits, unlike \"{}\"", kOwnerDigits, owner);
  }
  current_owner() = owner;
}

std::string new_runner_mark() { return runner_owner() + random_digits(kMarkDigits - kOwnerDigits); }

std::optional<RunnerCheck> ensure_runners_gone(const RouteSpec& spec, std::string_view mark) {
  const RouteHost::Kind kind = host_of(spec).kind;
  const bool is_job = kind == RouteHost::Kind::kAllocation;
  if (!is_job && kind != RouteHost::Kind::kSsh) return std::nullopt;
  // A shorter one would match the runners of others.
  if (!has_digits(mark, kOwnerDigits) && !has_digits(mark, kMarkDigits)) {
    return RunnerCheck{false, "no runner was looked for, since its mark is damaged"};
  }

  const ScriptResult result =
      run_script(spec, fmt::format("mark={} variable={} job={}{}{}", mark, kMarkVariable, kJobNameStart,
                                   is_job ? kForJobs : kForProcesses, kRounds));
  const auto says = [&](std::string_view verdict) {
    return result.error_output.find(fmt::format("verdict={}\n", verdict)) != std::string::npos;
  };
  const std::string_view what = is_job ? "the runner's job" : "the runner";
  if (says("absent"))
    return RunnerCheck{true, fmt::format("{} was looked for on the far side, and is gone", what)};
  if (says("ended")) {
    return RunnerCheck{true, fmt::format("{} was still on the far side; it was ended, and is gone", what)};
  }
  const bool reached = result.status != kSshFailed;
  std::string_view why =
      reached ? "the far side did not say what runs there" : "the far side cannot be reached";
  if (says("left")) why = "it did not end when told to";
  return RunnerCheck{false, fmt::format("{} may still be running: {} ({}{})", what, why, kMarkFollows, mark),
                     reached};
}

std::optional<std::string> mark_left_in(std::string_view outcome) {
  const std::size_t at = outcome.find(kMarkFollows);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view mark = outcome.substr(at + kMarkFollows.size(), kMarkDigits);
  return has_digits(mark, kMarkDigits) ? std::optional(std::string(mark)) : std::nullopt;
}

}  // namespace assay
