#include "harness/base/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/start_dir.hpp>
#include <boost/process/v2/stdio.hpp>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/limits.h"

namespace assay {
namespace {

namespace bp = boost::process::v2;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kKeptErrorBytes = 65536;
constexpr int kPollIntervalMs = 100;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw EnvironmentError("cannot make a pipe: {}", system_error_text());
    for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }
  Descriptor read_end;
  Descriptor write_end;
};

// A Boost.Process initialiser.
struct OwnProcessGroup {
  template <typename Launcher>
  boost::system::error_code on_exec_setup(Launcher& /*launcher*/, const bp::filesystem::path& /*program*/,
                                          const char* const*& /*argv*/) {
    ::setpgid(0, 0);
    return {};
  }
};

Clock::time_point deadline_after(Seconds timeout) {
  constexpr Seconds kLongest(1e9);  // 30 years; the clock overflows at 292
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min(timeout, kLongest));
}

bool is_ready(const Descriptor& pipe, short event, int wait_ms) {
  pollfd request{pipe.get(), event, 0};
  return ::poll(&request, 1, wait_ms) > 0;
}

bool wait_until_ready(const Descriptor& pipe, short event, Clock::time_point deadline) {
  while (true) {
    throw_if_interrupted();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return false;
    if (is_ready(pipe, event, static_cast<int>(std::min<std::int64_t>(left, kPollIntervalMs)))) return true;
  }
}

// False at the end of the stream.
bool read_more(const Descriptor& pipe, std::string& buffer) {
  std::array<char, 65536> block;  // NOLINT(*-member-init): clearing it would cost more than the read
  const ssize_t size = ::read(pipe.get(), block.data(), block.size());
  if (size > 0) buffer.append(block.data(), static_cast<std::size_t>(size));
  return size > 0 || (size < 0 && errno == EINTR);
}

bp::filesystem::path find_program(const std::string& name) {
  bp::filesystem::path program = name.find('/') == std::string::npos
                                     ? bp::environment::find_executable(name)
                                     : bp::filesystem::path(fs::absolute(name).string());
  if (program.empty()) throw EnvironmentError("cannot start {}: it is not on PATH", name);
  return program;
}

pid_t launch(const Command& command, const Pipe& input, const Pipe& output, const Pipe& errors) {
  const std::string& name = command.argv.at(0);
  const bp::filesystem::path program = find_program(name);

  std::map<std::string, std::string> variables = command.environment;
  for (const auto& variable : bp::environment::current()) {
    variables.emplace(variable.key().string(), variable.value().string());
  }
  std::vector<std::string> environment;
  environment.reserve(variables.size());
  for (const auto& [key, value] : variables) environment.push_back(fmt::format("{}={}", key, value));

  boost::asio::io_context context;
  try {
    bp::process child(context, program, std::vector(command.argv.begin() + 1, command.argv.end()),
                      bp::process_stdio{input.read_end.get(), output.write_end.get(), errors.write_end.get()},
                      bp::process_environment(environment),
                      bp::process_start_dir(command.folder.empty() ? "." : command.folder.string()),
                      OwnProcessGroup{});
    return child.detach().id();
  } catch (const boost::system::system_error& error) {
    throw EnvironmentError("cannot start {}: {}", name, error.code().message());
  }
}

// Leaves the child unreaped, so that its id still names its group and no other.
bool ends_within(pid_t child, Seconds patience) {
  const Clock::time_point deadline = deadline_after(patience);
  while (true) {
    siginfo_t info{};
    const int result = ::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
    if (result != 0 || info.si_pid != 0) return true;
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace

struct ChildProcess::State {
  void drain_errors() {
    std::string block;
    // A grandchild that left the group can hold the pipe open, so its end is not waited for.
    for (bool last_pass = false; !last_pass;) {
      last_pass = stopped;
      if (!is_ready(errors, POLLIN, last_pass ? 0 : kPollIntervalMs)) continue;
      if (!read_more(errors, block)) return;
      const std::scoped_lock lock(error_mutex);
      error_tail += std::exchange(block, {});
      if (error_tail.size() > kKeptErrorBytes) error_tail.erase(0, error_tail.size() - kKeptErrorBytes);
    }
  }

  pid_t id = -1;
  int status = 0;
  Descriptor input;
  Descriptor output;
  Descriptor errors;
  std::string unread;
  std::atomic<bool> stopped = false;
  std::mutex error_mutex;
  std::string error_tail;
  std::thread error_reader;
};

ChildProcess::ChildProcess(const Command& command) : state_(std::make_unique<State>()) {
  Pipe input;
  Pipe output;
  Pipe errors;
  state_->id = launch(command, input, output, errors);
  state_->input = std::move(input.write_end);
  state_->output = std::move(output.read_end);
  state_->errors = std::move(errors.read_end);
  ::fcntl(state_->input.get(), F_SETFL, O_NONBLOCK);
  state_->error_reader = std::thread(&State::drain_errors, state_.get());
}

ChildProcess::~ChildProcess() { stop(Seconds(2)); }

ChildProcess::Wait ChildProcess::write(std::string_view bytes, Seconds timeout) {
  const Clock::time_point deadline = deadline_after(timeout);
  while (!bytes.empty()) {
    const ssize_t size = ::write(state_->input.get(), bytes.data(), bytes.size());
    if (size >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(size));
    } else if (errno != EAGAIN && errno != EINTR) {
      return Wait::kClosed;
    } else if (!wait_until_ready(state_->input, POLLOUT, deadline)) {
      return Wait::kTimedOut;
    }
  }
  return Wait::kReady;
}

ChildProcess::Wait ChildProcess::read_line(std::string& line, Seconds timeout) {
  const Clock::time_point deadline = deadline_after(timeout);
  std::string& unread = state_->unread;
  std::size_t end = unread.find('\n');
  while (end == std::string::npos) {
    const std::size_t searched = unread.size();
    if (searched > kMaxLineBytes) {
      throw EnvironmentError("a child program wrote a line of over {}, the limit", size_text(kMaxLineBytes));
    }
    if (!wait_until_ready(state_->output, POLLIN, deadline)) return Wait::kTimedOut;
    if (!read_more(state_->output, unread)) {
      line = std::exchange(unread, {});
      return Wait::kClosed;
    }
    end = unread.find('\n', searched);
  }
  line.assign(unread, 0, end);
  unread.erase(0, end + 1);
  return Wait::kReady;
}

void ChildProcess::close_input() { state_->input = Descriptor(); }

int ChildProcess::stop(Seconds patience) {
  if (state_->stopped) return state_->status;
  close_input();
  if (!ends_within(state_->id, patience)) {
    ::kill(-state_->id, SIGTERM);
    ends_within(state_->id, Seconds(5));
  }
  ::kill(-state_->id, SIGKILL);
  int status = 0;
  while (::waitpid(state_->id, &status, 0) < 0 && errno == EINTR) {
  }
  state_->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  state_->stopped = true;
  state_->error_reader.join();
  return state_->status;
}

int ChildProcess::id() const { return state_->id; }

bool ChildProcess::has_ended() const { return ends_within(state_->id, Seconds(0)); }

std::string ChildProcess::error_output() const {
  const std::scoped_lock lock(state_->error_mutex);
  return state_->error_tail;
}

int run_in_foreground(const std::vector<std::string>& argv) {
  boost::asio::io_context context;
  try {
    const int status =
        bp::process(context, find_program(argv.at(0)), std::vector(argv.begin() + 1, argv.end()),
                    bp::process_stdio{STDIN_FILENO, STDERR_FILENO, STDERR_FILENO})
            .wait();
    throw_if_interrupted();
    return status;
  } catch (const boost::system::system_error& error) {
    throw EnvironmentError("cannot run {}: {}", argv[0], error.code().message());
  }
}

std::string describe_exit(int status) {
  if (status <= 128 || status - 128 >= NSIG) return fmt::format("exit code {}", status);
  return fmt::format("signal {} ({})", status - 128, ::strsignal(status - 128));  // NOLINT(*-mt-unsafe)
}

}  // namespace assay
