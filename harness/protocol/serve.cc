#include "harness/protocol/serve.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Sleeps until the writer of stdin is gone. It reads nothing, so a request never changes threads.
void exit_when_input_closes() {
#ifdef POLLRDHUP
  constexpr short kClosed = POLLHUP | POLLRDHUP;  // sshd hands its child a socket
#else
  constexpr short kClosed = POLLHUP;
#endif
  pollfd input{STDIN_FILENO, kClosed, 0};
  while (::poll(&input, 1, -1) < 0 && errno == EINTR) {
  }
  std::_Exit(0);
}

std::string reply_to(std::string_view line, const std::function<Reply(const Request&)>& answer) {
  try {
    return encode_reply(answer(decode_request(line)));
  } catch (const std::exception& error) {
    return encode_failure(error);
  }
}

}  // namespace

void serve(const std::function<Reply(const Request&)>& answer) {
  const Descriptor replies(::dup(STDOUT_FILENO));
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  std::thread(exit_when_input_closes).detach();
  std::ios::sync_with_stdio(false);
  try {
    for (std::string line; std::getline(std::cin, line);) {
      if (!trim(line).empty()) write_all(replies, reply_to(line, answer), "stdout");
    }
  } catch (const EnvironmentError&) {
    std::_Exit(static_cast<int>(ExitCode::kEnvironment));
  }
  std::_Exit(0);
}

}  // namespace assay
