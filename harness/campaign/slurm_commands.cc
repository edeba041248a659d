#include "harness/campaign/slurm_commands.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/scratch_folder.h"
#include "harness/base/shell_word.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

constexpr Seconds kPatience(120);
constexpr int kNotFound = 127;  // the shell's exit code

// The variables are a user's own filters, which would hide jobs or spare them.
constexpr std::string_view kRunIntoFile =
    "unset SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS "
    "SQUEUE_FORMAT SCANCEL_ACCOUNT SCANCEL_BATCH SCANCEL_INTERACTIVE SCANCEL_NAME SCANCEL_PARTITION "
    "SCANCEL_QOS SCANCEL_STATE SCANCEL_WCKEY SBATCH_ARRAY_INX SBATCH_WAIT; "
    R"(file=$1; shift; exec "$@" >"$file")";

// Slurm's lines as one, without the "sbatch: error: " that starts each.
std::string complaint(const std::string& program, std::string_view error_output) {
  const std::string text = replace_all(trim(error_output), program + ": error: ", "");
  return abbreviate(replace_all(text, "\n", "; "), 500);
}

// The output goes through a file because reading from a child gives way to Ctrl-C, and waiting does not.
std::string output_of(const std::vector<std::string>& arguments) {
  const std::string& program = arguments.front();
  const ScratchFolder scratch;
  const std::string output = scratch.file("output");
  Command command{.argv = {"/bin/sh", "-c", std::string(kRunIntoFile), "sh", output}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  ChildProcess child(command);
  const int status = child.stop(kPatience);
  if (status == 0) return read_file(output);
  if (status == kNotFound) {
    throw EnvironmentError("{} is not on PATH; start the campaign on a login node of the cluster", program);
  }
  const std::string words = complaint(program, child.error_output());
  throw EnvironmentError("{} failed: {}", program, words.empty() ? describe_exit(status) : words);
}

std::string job_script(const Command& command) {
  std::string line = "exec";
  for (const std::string& word : command.argv) line += ' ' + shell_word(word);
  return line;
}

// sbatch expands % in a log's name, unless the name holds a backslash, which it then takes for an escape.
std::string literal_log_name(const std::string& path) {
  return path.find('\\') == std::string::npos ? replace_all(path, "%", "%%")
                                              : replace_all(path, "\\", "\\\\");
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

int number_or_zero(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

bool QueuedJob::is_over() const {
  constexpr std::array<std::string_view, 9> kEnds = {"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                     "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                     "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::find(kEnds, state) != kEnds.end();
}

std::string submit_job(const std::string& name, const Command& command, const fs::path& log,
                       const std::vector<std::string>& options) {
  std::vector<std::string> arguments = {"sbatch", "--requeue"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  if (!command.folder.empty()) arguments.push_back("--chdir=" + command.folder.string());
  arguments.insert(arguments.end(), {"--parsable", "--job-name=" + name, "--open-mode=append",
                                     "--output=" + literal_log_name(log), "--wrap=" + job_script(command)});
  const std::string output = output_of(arguments);
  // "ID" or "ID;CLUSTER", among whatever a site's wrapper prints.
  for (const std::string_view line : split(output, '\n')) {
    const std::string_view id = trim(line.substr(0, line.find(';')));
    if (is_number(id)) return std::string(id);
  }
  throw EnvironmentError("sbatch gave no job id, but \"{}\"", abbreviate(trim(output), 200));
}

std::vector<QueuedJob> query_jobs() {
  const std::string output =
      output_of({"squeue", "--noheader", "--all", "--states=all", fmt::format("--user={}", ::getuid()),
                 "--Format=JobID:|,State:|,exit_code:|,RestartCnt:|,Reason:|,Name:|"});
  std::vector<QueuedJob> jobs;
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> fields = split(line, '|');
    if (fields.size() < 6 || !is_number(trim(fields[0]))) continue;
    const int wait_status = number_or_zero(trim(fields[2]));
    jobs.push_back(
        {.id = std::string(trim(fields[0])),
         .state = std::string(trim(fields[1])),
         .status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status),
         .restarts = number_or_zero(trim(fields[3])),
         .reason = std::string(trim(fields[4].substr(0, fields[4].find(',')))),
         .name = std::string(trim(fields[5]))});
  }
  return jobs;
}

void cancel_jobs(const std::vector<std::string>& ids) {
  if (ids.empty()) return;
  std::vector<std::string> arguments = {"scancel"};
  arguments.insert(arguments.end(), ids.begin(), ids.end());
  output_of(arguments);
}

}  // namespace assay
