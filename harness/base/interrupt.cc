#include "harness/base/interrupt.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "harness/base/errors.h"
#include "harness/base/stopwatch.h"

namespace assay {
namespace {

std::atomic<int> signals_received{0};

extern "C" void count_signal(int /*number*/) {
  if (++signals_received >= 3) ::_exit(static_cast<int>(ExitCode::kEnvironment));
}

// Unlike SIG_IGN, a handler is not inherited by the programs that assay starts.
extern "C" void ignore_signal(int /*number*/) {}

void handle(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  ::sigaction(number, &action, nullptr);
}

bool is_ignored(int number) {
  struct sigaction action{};
  ::sigaction(number, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

void catch_interrupts() {
  handle(SIGINT, count_signal);
  handle(SIGTERM, count_signal);
  if (!is_ignored(SIGHUP)) handle(SIGHUP, count_signal);  // nohup ignores it on purpose
  handle(SIGPIPE, ignore_signal);
  handle(SIGXFSZ, ignore_signal);
}

bool interrupted() { return signals_received > 0; }

void throw_if_interrupted() {
  if (interrupted()) throw EnvironmentError("interrupted");
}

void sleep_unless_interrupted(std::chrono::duration<double> duration) {
  for (const Stopwatch slept;;) {
    throw_if_interrupted();
    const double seconds_left = duration.count() - (slept.elapsed_ms() / 1000);
    if (seconds_left <= 0) return;
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds_left, 0.05)));
  }
}

}  // namespace assay
