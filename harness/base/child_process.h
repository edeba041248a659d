// A child program that is spoken to in lines and never outlives its owner.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

using Seconds = std::chrono::duration<double>;

struct Command {
  std::vector<std::string> argv;                   // argv[0] is looked up on PATH if it has no slash
  std::map<std::string, std::string> environment;  // added to this process's own
  std::filesystem::path folder;                    // empty for this process's own
};

// The child leads a process group of its own, so Ctrl-C reaches only its owner, who then stops the group.
// Its stderr is drained all the time. For one thread.
class ChildProcess {
 public:
  enum class Wait : char { kReady, kClosed, kTimedOut };

  // Throws EnvironmentError if the program cannot be started.
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Both throw EnvironmentError when the user interrupts. read_line leaves the newline out; after kClosed,
  // `line` holds what came after the last one.
  Wait write(std::string_view bytes, Seconds timeout);
  Wait read_line(std::string& line, Seconds timeout);

  void close_input();

  // Closes the child's input and gives it `patience` to end by itself; then SIGTERM and at last SIGKILL go
  // to its group. Returns the exit code, or 128 plus the signal that ended it. May be called again.
  int stop(Seconds patience);

  int id() const;
  // Does not wait, and leaves the exit status for stop().
  bool has_ended() const;

  // The end of what the child wrote to stderr; complete after stop().
  std::string error_output() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Runs a program that may have to ask the user, on this process's terminal and stderr, and waits for it.
// Returns its exit code. Throws EnvironmentError if it cannot be started.
int run_in_foreground(const std::vector<std::string>& argv);

// "exit code 2", "signal 9 (Killed)", for what stop() returned.
std::string describe_exit(int status);

}  // namespace assay
