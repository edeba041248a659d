// What a prefix means, and the command lines that it leads to. tests/ssh_test.cc uses a real sshd.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "harness/route/recorded_route.h"
#include "harness/route/remote/far_names.h"
#include "harness/route/remote/prefix.h"
#include "harness/route/remote/remote_command.h"
#include "harness/route/remote/route_host.h"
#include "harness/route/remote/runner_mark.h"
#include "harness/route/runner/runner_ending.h"
#include "tests/support/folders.h"
#include "tests/support/run_command.h"

namespace assay {
namespace {

using Words = std::vector<std::string>;
using Kind = RouteHost::Kind;
using Cause = FarSideFault::Cause;

RouteSpec behind(const Words& prefix) {
  return read_route({{"name", "r"}, {"kind", "libtorch"}, {"prefix", prefix}}, "route", {});
}

RouteHost host(const Words& prefix) { return host_of(behind(prefix)); }

TEST(FarSideHost, AnOptionsValueIsNotTheDestination) {
  EXPECT_EQ(host({"ssh", "-i", "key", "-J", "gate", "-4Cl", "ann", "GPU"}), (RouteHost{Kind::kSsh, "gpu"}));
  EXPECT_EQ(host({"/bin/ssh", "ann@gpu", "-p2222", "nice", "-p", "1"}), (RouteHost{Kind::kSsh, "gpu"}));
  EXPECT_EQ(host({"env", "A=1", "ssh", "-o", "Port = 23", "--", "gpu"}), (RouteHost{Kind::kSsh, "gpu"}));
  EXPECT_EQ(host({"ssh", "ssh://ann@gpu:22"}), (RouteHost{Kind::kSsh, "gpu"}));
  EXPECT_EQ(host({"ssh", "login", "srun", "--gres=gpu:1"}), (RouteHost{Kind::kAllocation, "login"}));
  EXPECT_EQ(host({"ssh", "-p", "2222", "localhost"}), (RouteHost{Kind::kSsh, ""}));
  EXPECT_EQ(host({"srun", "--gres=gpu:1"}).kind, Kind::kAllocation);
  EXPECT_EQ(host({"taskset", "-c", "0"}), RouteHost());
  EXPECT_EQ(host({"gcloud", "compute", "ssh", "gpu", "--"}), RouteHost());
}

TEST(FarSideHost, AServerOnLoopbackIsHere) {
  const auto server = [](const char* url) { return host_of({.server = ServerSpec{.url = url}}); };
  EXPECT_EQ(server("http://127.0.0.1:8080"), RouteHost());
  EXPECT_EQ(server("http://[::1]:8080/x"), RouteHost());
  EXPECT_EQ(server("https://ann:pw@Api.example:443/a@b"), (RouteHost{Kind::kServer, "api.example"}));
}

TEST(FarSideRecord, HoldsNoHostNodeOrUser) {
  const RouteSpec spec = behind({"ssh", "-J", "bob@gate", "-l", "ann", "login", "srun", "-w", "n1", "-Alab",
                                 "--gres=gpu:1", "--exclude=n2"});
  EXPECT_EQ(record_route(spec).definition["prefix"].get<Words>(),
            (Words{"ssh", "$USER@$HOST", "srun", "-w", "$HOST", "--account=$USER", "--gres=gpu:1",
                   "--exclude=$HOST"}));
}

// What a real shell makes of the line, with a program that prints each argument in brackets.
class ShellLine : public testing::Test {
 protected:
  ShellLine() {
    for (const char* name : {"show", "my show", "it's"}) {
      fs::permissions(folder.write(name, "#!/bin/sh\nprintf '[%s]' \"$@\"\n"), fs::perms::owner_all);
    }
  }

  std::string arrives(const Words& command, const Words& lead = {}) const {
    return run_command({{"sh", "-c", shell_line(lead, command)},
                        {{"HOME", folder.path()}, {"A", "1"}},
                        folder.path()},
                       Seconds(60))
        .output;
  }

  TempFolder folder;
};

TEST_F(ShellLine, SpacesAndQuotesArriveIntact) {
  EXPECT_EQ(arrives({"./show", "a b", "it's", R"("c d")", "$A", "", ";", "*", "x\ny", "\\"}),
            "[a b][it's][\"c d\"][$A][][;][*][x\ny][\\]");
  EXPECT_EQ(arrives({"./show", R"({"a":1})"}), R"([{"a":1}])");
  EXPECT_EQ(arrives({"./show", "'a'", "--x=\"c\"", "$A", "e\\ f", "|"}), R"(['a'][--x="c"][$A][e\ f][|])");
  EXPECT_EQ(arrives({"./my show", "a b"}), "[a b]");
  EXPECT_EQ(arrives({"~/my show", "a b"}, {"env", "B=c d"}), "[a b]");
  EXPECT_EQ(arrives({"./it's", "a"}), "[a]");
}

TEST_F(ShellLine, WhatWasWrittenForTheShellStillWorks) {
  EXPECT_EQ(arrives({"cd . && ./show 'a b' $A"}), "[a b][1]");
  EXPECT_EQ(arrives({"cd", ".", "&&", "./show", "$A"}), "[1]");
  EXPECT_EQ(arrives({"$HOME/show", "$HOME/a b"}), fmt::format("[{}/a b]", folder.path().string()));
  EXPECT_EQ(arrives({"./show a", "b"}, {"cd . &&"}), "[a][b]");
}

TEST(Srun, GetsItsArgumentsAsTheyAreAndNamesTheJob) {
  EXPECT_EQ(command_behind_prefix(behind({"srun", "-n1"}), {"my runner", "it's"}, "0a").argv,
            (Words{"srun", "--job-name=assay-runner-0a", "-n1", "my runner", "it's"}));
}

TEST(Srun, AJobThatThePrefixNamesIsMarkedToo) {
  const auto marked = [](const Words& prefix) {
    return command_behind_prefix(behind(prefix), {}, "0a").argv;
  };
  EXPECT_EQ(marked({"srun", "-J", "x"}), (Words{"srun", "-J", "assay-runner-0a-x"}));
  EXPECT_EQ(marked({"srun", "-Jx"}), (Words{"srun", "-Jassay-runner-0a-x"}));
  EXPECT_EQ(marked({"srun", "-n1", "--job-name=x"}), (Words{"srun", "-n1", "--job-name=assay-runner-0a-x"}));
}

TEST(Srun, APartitionsNameReservesNoGpu) {
  EXPECT_TRUE(srun_request(Words{"ssh", "login", "srun", "--gres", "gpu:h100:1"}).has_gpu);
  EXPECT_TRUE(srun_request(Words{"srun", "--gpus=1"}).has_gpu);
  EXPECT_FALSE(srun_request(Words{"srun", "--partition=gpu"}).has_gpu);
}

TEST(Srun, ACancelledJobIsNoDeathOfTheRunner) {
  const RouteSpec spec = behind({"srun"});
  const std::string killed = "srun: error: n1: task 0: Killed\n";
  const FarSideFault death = explain_exit(spec, {137, "last words\n" + killed, true});
  EXPECT_EQ(death.cause, Cause::kOther);
  EXPECT_THAT(without_far_names(death.message),
              testing::AllOf(testing::HasSubstr("last words"), testing::Not(testing::HasSubstr("n1"))));
  EXPECT_EQ(
      explain_exit(spec, {137, "slurmstepd: error: *** STEP 1.0 ON n1 CANCELLED ***\n" + killed, true}).cause,
      Cause::kUnreachable);
}

TEST(RunnerMark, AShortOneEndsNothing) {
  const RunnerCheck check =
      ensure_runners_gone(behind({"/absent/srun"}), "a").value_or(RunnerCheck{.gone = true});
  EXPECT_FALSE(check.gone);
  EXPECT_THAT(check.outcome, testing::HasSubstr("damaged"));
  EXPECT_FALSE(ensure_runners_gone(behind({"taskset", "-c", "0"}), runner_owner()).has_value());
}

}  // namespace
}  // namespace assay
