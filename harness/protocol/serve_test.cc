#include "harness/protocol/serve.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

// Prints as a careless library would, refuses to load, and never finishes generating.
Reply answer(const Request& request) {
  std::puts("noise");
  std::fflush(stdout);
  if (std::holds_alternative<LoadRequest>(request)) throw InputError("no such model");
  while (std::holds_alternative<GenerateRequest>(request)) ::pause();
  return CheckReply{};
}

// Runs serve() in a forked process until its input is closed, which happens after `replies` lines.
std::vector<std::string> converse(const std::string& input, std::size_t replies) {
  std::array<int, 2> to_runner{};
  std::array<int, 2> from_runner{};
  if (::pipe(to_runner.data()) != 0 || ::pipe(from_runner.data()) != 0) throw EnvironmentError("no pipe");
  std::fflush(nullptr);
  const pid_t runner = ::fork();
  if (runner == 0) {
    ::alarm(60);
    ::dup2(to_runner[0], STDIN_FILENO);
    ::dup2(from_runner[1], STDOUT_FILENO);
    ::close(to_runner[1]);
    serve(answer);
  }
  ::close(to_runner[0]);
  ::close(from_runner[1]);
  const Descriptor output(from_runner[0]);
  std::vector<std::string> lines(1);
  {
    const Descriptor requests(to_runner[1]);
    write_all(requests, input, "stdin");
    for (char byte = 0; lines.size() <= replies && ::read(output.get(), &byte, 1) == 1;) {
      lines.back() += byte;
      if (byte == '\n') lines.emplace_back();
    }
  }
  int status = -1;
  ::waitpid(runner, &status, 0);
  EXPECT_EQ(status, 0);
  lines.pop_back();
  return lines;
}

TEST(Serve, NeitherNoiseNorAFailureBreaksTheConversation) {
  const std::vector<std::string> replies =
      converse("nonsense\n\r\n" + encode_request(LoadRequest{}) + encode_request(CheckRequest{}), 3);
  ASSERT_EQ(replies.size(), 3U);
  EXPECT_THAT([&] { decode_reply(replies[0], CheckRequest{}); }, throws<InputError>("not valid JSON"));
  EXPECT_THAT([&] { decode_reply(replies[1], LoadRequest{}); }, throws<InputError>("no such model"));
  EXPECT_EQ(replies[2], "{\"checks\":[]}\n");
}

TEST(Serve, TheEndOfInputEndsARequestThatWouldNeverFinish) {
  EXPECT_THAT(converse(encode_request(CheckRequest{}) + encode_request(GenerateRequest{}), 1),
              testing::SizeIs(1));
}

}  // namespace
}  // namespace assay
