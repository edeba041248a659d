#include "harness/base/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "harness/base/errors.h"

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

}  // namespace assay
