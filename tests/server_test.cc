// `assay run` through routes to a fake server, which fails in the ways that real ones do.
#include <csignal>
#include <set>

#include "harness/base/strings.h"
#include "tests/server_run.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST_F(ServerRun, EveryKindGivesGradedRowsThatPassTheAudit) {
  fake->text = R"({"topic": "billing", "urgent": false})";
  for (const std::string kind : {"completions", "llama.cpp", "chat"}) {
    route(kind, {{"stream", true}, {"url", url + "/v1"}});
    const fs::path folder = finished_run({"--label", slug(kind), "--concurrency", "3"});
    std::set<std::string> ids;
    for (const Json& row : read_rows(folder)) {
      EXPECT_EQ(row["exact_match"], row["case"] == "invoice") << row;
      EXPECT_GT(row["ttft_ms"], 0) << row;
      ids.insert(row["request_id"].get<std::string>());
    }
    EXPECT_EQ(ids.size(), 9);
    EXPECT_THAT(assay({"audit", folder}), exits(0));
  }
}

TEST_F(ServerRun, ConstrainedRunsOnPromptLogProbabilities) {
  route("completions");
  const Json row = read_rows(finished_run({"--methods", "constrained"})).back();
  EXPECT_EQ(row["schema_compliant"], true);
  EXPECT_LT(row["scores"]["urgent"][0]["log_likelihood"], 0);
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerRun, SpacesToTheLimitAreLengthAndBadSyntax) {
  route("chat");
  fake->text = "{\"topic\":" + std::string(60, ' ');
  fake->tamper = [](const ServedRequest& /*request*/, ServedReply& reply) {
    reply.body = replace_all(reply.body, R"("stop")", R"("length")");
  };
  const Json row = read_rows(finished_run()).back();
  EXPECT_EQ(row["finish_reason"], "length");
  EXPECT_EQ(row["syntax_valid"], false);
}

TEST_F(ServerRun, ACacheThatMayBeOnIsWarnedOfBesideTheLatencies) {
  route("chat");
  const CommandResult result = run();
  EXPECT_THAT(result, exits(0));
  EXPECT_THAT(result.output, HasSubstr("prefix cache"));
}

TEST_F(ServerRun, AServerThatIsDownLeavesNoRun) {
  route("completions");
  fake.reset();
  EXPECT_THAT(run(), exits(3, "cannot reach the server", url));
  EXPECT_THAT(runs(), testing::IsEmpty());
  EXPECT_THAT(assay({"doctor", "--route", "route.json"}), exits(3, "cannot reach the server"));
}

TEST_F(ServerRun, AHangAndNonsenseAreFailedRows) {
  route("llama.cpp", {{"timeout_s", 2}});
  fake->tamper = [count = 0](const ServedRequest& request, ServedReply& reply) mutable {
    if (is_probe(request)) return;
    if (++count == 5) reply.body = "<html>\xFF";
    if (count == 7) reply.stream = [](const auto& send) { comes_true([&] { return !send(" "); }); };
  };
  EXPECT_THAT(run(), exits(3, "not a JSON object", "timed out"));
  const std::vector<Json> rows = read_rows(only_run());
  ASSERT_EQ(rows.size(), 9);
  for (std::size_t i = 0; i < rows.size(); ++i) EXPECT_EQ(rows[i]["latency_ms"].is_null(), i == 4 || i == 6);
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerRun, AServerThatDiesMidRunIsAResumableStop) {
  launch(R"(exec "$@" $(cat fatal_request))");
  write("fatal_request", "6");
  EXPECT_THAT(run(), exits(3, "the server is gone", "exit code 7", "out of memory", "--resume"));
  EXPECT_EQ(read_rows(only_run()).size(), 5);
  write("fatal_request", "");
  EXPECT_THAT(resume(only_run()), exits(0));
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerRun, AServerOfSomeoneElseThatDiesIsAResumableStopToo) {
  route("llama.cpp");
  fake.reset();
  ChildProcess server(
      {{"sh", "-c", R"(exec "$@" >&2)", "sh", program("fake-server"), port_of(url), "6"}, {}, path()});
  ASSERT_TRUE(comes_true([&] { return assay({"doctor", "--route", "route.json"}).status == 0; }));
  EXPECT_THAT(run(), exits(3, "the server is gone", "--resume"));
  EXPECT_EQ(read_rows(only_run()).size(), 5);
  fake.emplace(std::stoi(port_of(url)));
  EXPECT_THAT(resume(only_run()), exits(0));
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerRun, CtrlCEndsTheWaitBeforeARetry) {
  route("llama.cpp");
  fake->tamper = [](const ServedRequest& /*request*/, ServedReply& reply) {
    reply = {.status = 429, .headers = {{"Retry-After", "60"}}};
  };
  const auto process = start_assay(fake_run());
  ASSERT_TRUE(comes_true([&] { return !fake->take_posts().empty(); }));
  ::kill(process->id(), SIGINT);
  EXPECT_EQ(process->stop(Seconds(30)), 3);
}

TEST_F(ServerRun, AnEchoedKeyReachesNoFileOrMessage) {
  const std::string key = "plain/words-of-a-key";
  route("chat", {{"api_key_env", "ASSAY_TEST_CREDENTIAL"}, {"stream", true}});
  EXPECT_THAT(run(), exits(2, "ASSAY_TEST_CREDENTIAL", "not set"));

  fake->pages["/version"] = dump_compact({{"version", "1-" + key}});
  fake->text = "it is " + key;
  fake->tamper = [count = 0](const ServedRequest& request, ServedReply& reply) mutable {
    if (is_probe(request)) return;
    const std::string sent = request.headers.at("authorization").substr(7);
    if (++count == 4) reply = {.status = 401, .body = std::string(320, 'x') + sent};
    if (count == 5) reply.body = event(R"({"error": ")" + replace_all(sent, "/", "\\/") + "\"}");
  };
  fake->take_posts();
  const CommandResult result = run_command(
      {Words{program("assay")} + fake_run(), {{"ASSAY_TEST_CREDENTIAL", key}}, path()}, Seconds(600));
  EXPECT_THAT(result, exits(3, "status 401"));
  EXPECT_EQ(fake->take_posts().back().headers.at("authorization"), "Bearer " + key);
  std::string written = result.output + result.error_output;
  for (const auto& file : fs::directory_iterator(only_run())) written += read_file(file);
  EXPECT_THAT(written, AllOf(HasSubstr("1-$SECRET"), Not(HasSubstr("plain/")), Not(HasSubstr("words-of"))));
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerRun, ARunnerRefusesConcurrency) {
  EXPECT_THAT(run({"--concurrency", "2"}), exits(2, "--concurrency"));
}

TEST_F(ServerRun, DoctorNamesTheServer) {
  route("completions");
  EXPECT_THAT(assay({"doctor", "--route", "route.json"}), exits(0, "vLLM", "0.11.0"));
}

TEST_F(ServerRun, ALaunchedServerIsRecordedAndItsWholeGroupStopped) {
  launch(
      R"((trap '' TERM; exec sleep 120) & echo $! > helper.pid; echo "$SERVED $MY_TOKEN" > seen; exec "$@")",
      {{"env", {{"SERVED", "{model}"}, {"MY_TOKEN", "opensesame"}}}, {"stop", Words{"touch", "stopped"}}});
  finished_run();
  EXPECT_EQ(read_file(path() / "seen"), "model opensesame\n");
  EXPECT_EQ(record()["route"]["definition"]["launch"]["env"]["MY_TOKEN"], "$SECRET");
  EXPECT_TRUE(fs::exists(path() / "stopped"));
  EXPECT_FALSE(lives("server.pid"));
  EXPECT_FALSE(lives("helper.pid"));
  EXPECT_THAT(server_stop(), AllOf(HasSubstr("group is gone"), HasSubstr("port is closed")));
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerRun, LaunchRefusesAPortThatAnswersAlready) {
  route("llama.cpp", {{"launch", {{"argv", Words{"touch", "launched"}}}}});
  EXPECT_THAT(run(), exits(2, "already answers"));
  EXPECT_FALSE(fs::exists(path() / "launched"));
}

TEST_F(ServerRun, AServerThatExitsAtLaunchIsQuoted) {
  launch("echo no such model; exit 4");
  EXPECT_THAT(run(), exits(3, "exit code 4", "no such model"));
}

TEST_F(ServerRun, ALaunchedServerOutlivesNeitherCtrlCNorAKill) {
  launch(R"(exec "$@")", {{"stop", Words{"touch", "stopped"}}});
  for (const int signal : {SIGINT, SIGKILL}) {
    const auto process = start_assay(fake_run({"--repeats", "100000"}));
    ASSERT_TRUE(comes_true([&] {
      return !runs().empty() && fs::exists(only_run() / "rows.jsonl") &&
             !fs::is_empty(only_run() / "rows.jsonl");
    }));
    ::kill(process->id(), signal);
    EXPECT_EQ(process->stop(Seconds(60)), signal == SIGINT ? 3 : 128 + SIGKILL);
    EXPECT_TRUE(comes_true([&] { return !lives("server.pid"); }));
    if (signal == SIGINT) {
      EXPECT_THAT(server_stop(),
                  AllOf(HasSubstr("launch.stop ended with exit code 0"), HasSubstr("is gone")));
    }
    fs::remove_all(path() / "exploratory");
  }
}

}  // namespace
}  // namespace assay
