// A folder in which a test uses the `assay` program as a user would.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "harness/base/child_process.h"
#include "harness/base/json.h"
#include "harness/protocol/tokens.h"
#include "tests/support/folders.h"
#include "tests/support/run_command.h"

namespace assay {

using Words = std::vector<std::string>;

// One of the tiny model's files of weights.
inline constexpr const char* kShard = "model-00002-of-00002.safetensors";

Words operator+(Words words, const Words& more);

// A program that is built beside the tests.
std::string program(std::string_view name);

// Starts with suite.json (small_suite), model/ (the tiny Llama), and route.json, which leads to the fake
// runner with its script in script.json.
class Workspace : public TempFolder {
 public:
  Workspace();

  void write_json(std::string_view relative, const Json& json) const;

  // The fake runner's script; see fake_runner/main.cc.
  void script(Json json) const;

  CommandResult assay(const Words& arguments) const;
  std::unique_ptr<ChildProcess> start_assay(const Words& arguments) const;

  // `assay run suite.json` on the fake runner.
  static Words fake_run(const Words& more = {});
  CommandResult run(const Words& more = {}) const { return assay(fake_run(more)); }
  // The same, which must succeed; returns the run's folder.
  fs::path finished_run(const Words& more = {}) const;
  static Words fake_resume(const fs::path& run);
  CommandResult resume(const fs::path& run) const { return assay(fake_resume(run)); }

  // Exploratory, then final.
  std::vector<fs::path> runs() const;
  fs::path only_run() const;

  // The process that took each request so far.
  std::vector<int> request_log() const;
  void wait_for_requests(std::size_t count) const;

  // What the tiny model would have to generate to write `text` and stop.
  TokenIds tokens_for(std::string_view text) const;

 private:
  Command command(const Words& arguments) const;
};

// Three cases with the fields `topic` and `urgent`, one warm-up and two repeats. The first value of each
// field is the whole right answer of the first case alone.
Json small_suite();

std::vector<Json> read_rows(const fs::path& run);

// Leaves a run as a kill would have after `rows` rows.
void unseal(const fs::path& run, std::size_t rows);

bool is_running(int process);

void PrintTo(const CommandResult& result, std::ostream* out);  // NOLINT(readability-identifier-naming)

// The command ended with `status`, and printed each of `parts` on stdout or stderr.
template <typename... Parts>
testing::Matcher<const CommandResult&> exits(int status, const Parts&... parts) {
  [[maybe_unused]] const auto printed = [](const CommandResult& result) {
    return result.output + result.error_output;
  };
  return testing::AllOf(testing::Field("status", &CommandResult::status, status),
                        testing::ResultOf("output", printed, testing::HasSubstr(std::string(parts)))...);
}

}  // namespace assay
