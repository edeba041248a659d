#include "tests/support/run_command.h"

#include <thread>

#include "harness/base/errors.h"
#include "harness/base/stopwatch.h"

namespace assay {

CommandResult run_command(const Command& command, Seconds timeout) {
  const Stopwatch clock;
  const auto time_left = [&] { return timeout - Seconds(clock.elapsed_ms() / 1000); };
  ChildProcess child(command);
  child.close_input();
  CommandResult result;
  for (std::string line;;) {
    const ChildProcess::Wait wait = child.read_line(line, time_left());
    result.output += line;
    if (wait != ChildProcess::Wait::kReady) break;
    result.output += '\n';
  }
  // A program can close its output and still run on.
  while (!child.has_ended() && time_left() > Seconds(0)) std::this_thread::sleep_for(Seconds(0.002));
  const bool in_time = time_left() > Seconds(0);
  result.status = child.stop(Seconds(0));
  if (!in_time) throw EnvironmentError("{} did not finish in {:g} s", command.argv[0], timeout.count());
  result.error_output = child.error_output();
  return result;
}

}  // namespace assay
