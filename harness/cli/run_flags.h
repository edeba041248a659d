// What `run`, `load`, `versus` and `diff` share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cli/command.h"
#include "harness/measure/new_run.h"

namespace assay {

struct RunFlags {
  std::optional<std::string> suite;
  std::optional<std::string> resume;
  std::optional<std::string> route;
  std::optional<std::vector<std::string>> cases;
  std::optional<int> concurrency;
  RunOptions run;
};

// The suite, its settings, and which of its cases.
void declare_suite_flags(Arguments& arguments, RunFlags& flags);
void declare_concurrency(Arguments& arguments, RunFlags& flags);
// Where one run goes, and what becomes of it.
void declare_record_flags(Arguments& arguments, RunFlags& flags);
void declare_accuracy_gate(Arguments& arguments, std::optional<double>& most_drop);

// The flags name a suite.
RunOptions run_options(const RunFlags& flags, const Invocation& invocation);

// These are in run_command.cc. The first starts or resumes a run, the second starts one, and both print it.
ExitCode execute_run(const RunFlags& flags, const Invocation& invocation);
ExitCode execute_new_run(const RunOptions& options, const Invocation& invocation);
bool run_needs_runner(const RunFlags& flags, const Invocation& invocation);

}  // namespace assay
