// One exception type per failing exit code. A message says what was wrong, where, and what to do.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace assay {

enum class ExitCode : int { kDone = 0, kCheckFailed = 1, kBadInput = 2, kEnvironment = 3 };

template <ExitCode kCode>
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A check ran and did not hold.
using CheckFailed = Error<ExitCode::kCheckFailed>;
// A suite, flag or model is bad, or the request is refused. Nothing was measured or changed.
using InputError = Error<ExitCode::kBadInput>;
// A device, the network, the disk or a runner failed, or the user interrupted. What was measured is kept.
using EnvironmentError = Error<ExitCode::kEnvironment>;

// Any other exception counts as the environment's.
inline ExitCode exit_code_of(const std::exception& error) {
  if (dynamic_cast<const CheckFailed*>(&error) != nullptr) return ExitCode::kCheckFailed;
  return dynamic_cast<const InputError*>(&error) != nullptr ? ExitCode::kBadInput : ExitCode::kEnvironment;
}

}  // namespace assay
