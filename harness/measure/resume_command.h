// What --resume may take from a record, which may be a stranger's, and what it must be given again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "harness/record/run_record.h"
#include "harness/route/route_file.h"
#include "harness/suite/suite.h"

namespace assay {

// Leads the command at the end of a message about a run that stopped.
inline constexpr std::string_view kResumeAdvice = "; to go on: ";

// For a caller that goes on by a command of its own.
inline std::string_view without_resume_advice(std::string_view message) {
  return message.substr(0, message.find(kResumeAdvice));
}

// The recorded route, if it is a shipped runner on this machine with no command, prefix or path of its own.
std::optional<RouteSpec> shipped_route_of(const RunRecord& record);

// The folder of the recorded model, if that is a commit on the hub that this machine's cache holds.
std::optional<std::string> cached_model_of(const RunRecord& record);

// The suite's file, or "SUITE", if the run needs its pool again.
std::optional<std::string> suite_to_give(const Suite& suite);

// The command that goes on with a run that this process was measuring with `model` and `route`.
std::string resume_command(const std::filesystem::path& run, const RunRecord& record,
                           const std::string& model, const RouteSpec& route, const Suite& suite);

// The same for a run that was only read, with MODEL and FILE for what its user must fill in.
std::string resume_command(const std::filesystem::path& run, const RunRecord& record, const Suite& suite);

}  // namespace assay
