#include "harness/base/child_process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "tests/support/folders.h"
#include "tests/support/own_process.h"
#include "tests/support/run_command.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using Wait = ChildProcess::Wait;

constexpr Seconds kAmple(60);
constexpr Seconds kBrief(0.05);

Command shell(const std::string& script) { return {.argv = {"sh", "-c", script}}; }

TEST(RunCommand, ArgumentsVariablesAndTheFolderArriveAsGiven) {
  const TempFolder folder;
  const char* script = R"sh(printf '%s|%s|%s\n%s' "$1" "$2" "$HOME" "$(pwd -P)"; echo e >&2; exit 7)sh";
  const Command command{.argv = {"sh", "-c", script, "sh", "a b*", ""},
                        .environment = {{"HOME", "x=y"}},
                        .folder = folder.path()};
  const CommandResult result = run_command(command, kAmple);
  EXPECT_THAT(result, testing::FieldsAre(7, "a b*||x=y\n" + folder.path().string(), "e\n"));
}

TEST(RunCommand, MegabytesOfStderrBlockNothingAndTheirEndIsKept) {
  const CommandResult result =
      run_command(shell("head -c 4000000 /dev/zero >&2; echo last >&2; echo done"), kAmple);
  EXPECT_EQ(result.output, "done\n");
  EXPECT_TRUE(result.error_output.ends_with("last\n"));
  EXPECT_LE(result.error_output.size(), 65536U);
}

TEST(RunCommand, AProgramThatCannotStartIsNamed) {
  const TempFolder folder;
  for (const std::string& program : {std::string("no-such-program"), (folder / "absent").string(),
                                     folder.write("not-executable", "").string()}) {
    EXPECT_THAT([&] { run_command({.argv = {program}}, kAmple); },
                throws<EnvironmentError>("cannot start", program));
  }
  EXPECT_THAT([&] { run_command({.argv = {"sh"}, .folder = folder / "absent"}, kAmple); },
              throws<EnvironmentError>("cannot start"));
}

TEST(RunCommand, TakingTooLongIsAnErrorAlsoWithStdoutClosed) {
  for (const char* script : {"exec sleep 600", "exec sleep 600 >&-"}) {
    EXPECT_THAT([&] { run_command(shell(script), Seconds(0.2)); },
                throws<EnvironmentError>("did not finish in 0.2 s"))
        << script;
  }
}

TEST(RunCommand, AHugeTimeOutDoesNotOverflowIntoNone) {
  EXPECT_EQ(run_command(shell("sleep 0.05; echo done"), Seconds(1e18)).output, "done\n");
}

TEST(ChildProcess, ATimeOutLosesNoPartOfALine) {
  ChildProcess child({.argv = {"cat"}});
  std::string line;
  ASSERT_EQ(child.write("half", kAmple), Wait::kReady);
  EXPECT_EQ(child.read_line(line, kBrief), Wait::kTimedOut);
  child.write(" and half\n\nrest", kAmple);
  child.close_input();
  for (const char* expected : {"half and half", ""}) {
    EXPECT_EQ(child.read_line(line, kAmple), Wait::kReady);
    EXPECT_EQ(line, expected);
  }
  EXPECT_EQ(child.read_line(line, kAmple), Wait::kClosed);
  EXPECT_EQ(line, "rest");
  EXPECT_EQ(child.stop(kAmple), 0);
}

TEST(ChildProcess, AChildThatDoesNotReadTimesOutAndIsTerminated) {
  ChildProcess child({.argv = {"sleep", "600"}});
  EXPECT_EQ(child.write(std::string(4000000, 'x'), kBrief), Wait::kTimedOut);
  EXPECT_EQ(child.stop(kBrief), 128 + SIGTERM);
  EXPECT_THAT(describe_exit(child.stop(kBrief)), testing::StartsWith("signal 15 (Terminated"));
  EXPECT_EQ(describe_exit(255), "exit code 255");
}

TEST(ChildProcess, AGrandchildThatIgnoresSigtermIsGoneToo) {
  // The grandchild holds a FIFO open for as long as it lives; a zombie would fool kill(id, 0).
  const TempFolder folder;
  ASSERT_EQ(::mkfifo((folder / "alive").c_str(), 0600), 0);
  const Descriptor alive(::open((folder / "alive").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  char byte = 0;
  {
    Command command = shell("(trap '' TERM; exec 3>alive; echo ready; exec sleep 600) & cat");
    command.folder = folder.path();
    ChildProcess child(command);
    std::string line;
    ASSERT_EQ(child.read_line(line, kAmple), Wait::kReady);
    EXPECT_EQ(::getpgid(child.id()), child.id());
    ASSERT_EQ(::read(alive.get(), &byte, 1), -1);
  }
  for (int wait = 0; wait < 6000 && ::read(alive.get(), &byte, 1) != 0; ++wait) ::poll(nullptr, 0, 10);
  EXPECT_EQ(::read(alive.get(), &byte, 1), 0);
}

TEST(ChildProcess, ADeadChildIsAClosedPipeAndCtrlCEndsAWait) {
  in_own_process([] {
    catch_interrupts();
    ChildProcess dead(shell("exit 3"));
    EXPECT_EQ(dead.write(std::string(4000000, 'x'), kAmple), Wait::kClosed);
    EXPECT_EQ(dead.stop(kAmple), 3);

    ChildProcess silent({.argv = {"cat"}});
    std::raise(SIGINT);
    std::string line;
    EXPECT_THAT([&] { silent.read_line(line, kAmple); }, throws<EnvironmentError>("interrupted"));
  });
}

}  // namespace
}  // namespace assay
