// Servers that limit the rate, break answers off, die, or serve other weights than their route says.
#include <map>

#include "harness/provenance/sha256.h"
#include "harness/record/run.h"
#include "tests/server_run.h"

namespace assay {
namespace {

using testing::HasSubstr;

using ServerFault = ServerRun;

TEST_F(ServerFault, ARateLimitIsNoPartOfALatency) {
  route("chat", {{"stream", true}});
  std::map<std::string, bool> is_limited;  // by request id
  fake->tamper = [&](const ServedRequest& request, ServedReply& reply) {
    if (runs().empty()) return;  // a probe
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (Json::parse(request.body).contains("response_format")) return;
    const auto [entry, is_first_try] =
        is_limited.emplace(request.headers.at("x-request-id"), is_limited.size() % 2 == 0);
    if (is_first_try && entry->second) reply = {.status = 429, .headers = {{"Retry-After", "2"}}};
  };
  const fs::path folder = finished_run({"--methods", "baseline,grammar", "--warmups", "0"});
  fake->take_posts();
  int retried = 0;
  for (const Json& row : read_rows(folder)) {
    EXPECT_GE(row["ttft_ms"], 100) << row;
    EXPECT_LE(row["ttft_ms"], row["inference_ms"]) << row;
    EXPECT_LT(row["latency_ms"], 2000) << row;
    EXPECT_EQ(row["retry_ms"] >= 2100, row["retries"] == 1) << row;
    retried += row["retries"].get<int>();
  }
  EXPECT_EQ(retried, 3);
  // With the waits it would be over 11.
  const double speedup = read_json_file(folder / "summary.json")["methods"]["grammar"]["speedup"];
  EXPECT_THAT(speedup, testing::AllOf(testing::Gt(1 / 3.0), testing::Lt(3)));
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(ServerFault, AnAnswerThatStopsWithNoFinishReasonIsAFailedRow) {
  fake->text = R"({"topic": "bil)";
  fake->tokens = {5, 6};
  fake->tamper = [](const ServedRequest& /*request*/, ServedReply& reply) {
    reply.body = replace_all(reply.body, R"("finish_reason":"stop")", R"("finish_reason":null)");
    reply.body = replace_all(reply.body, R"("stop_type":"eos")", R"("stop_type":"none")");
    if (reply.body.starts_with("data:")) reply.body += event("[DONE]");
  };
  for (const char* kind : {"completions", "llama.cpp", "chat"}) {
    for (const bool stream : {true, false}) {
      route(kind, {{"stream", stream}});
      EXPECT_THAT(run({"--limit", "1", "--warmups", "0"}), exits(3, "2 of 2 requests failed")) << kind;
      for (const Json& row : read_rows(only_run())) {
        EXPECT_THAT(row.value("error", ""), HasSubstr("no finish reason")) << row;
        EXPECT_TRUE(row["latency_ms"].is_null()) << row;
      }
      EXPECT_THAT(audit(), exits(0));
      fs::remove_all(path() / "exploratory");
    }
  }
}

// The case "invoice" is long enough to kill the fake server.
class KilledServer : public ServerRun, public testing::WithParamInterface<const char*> {
 protected:
  static constexpr const char* kFatalBytes = "5000";

  KilledServer() {
    Json suite = small_suite();
    suite["cases"][1]["context"] = replace_all(std::string(600, 'x'), "x", "q7 ");
    write_json("suite.json", suite);
  }

  void expect_only_the_killer_failed() const {
    ASSERT_TRUE(is_sealed(only_run()));
    int measured = 0;
    for (const Json& row : read_rows(only_run())) {
      EXPECT_EQ(row.contains("error"), row["case"] == "invoice") << row;
      if (row["warmup"] == false) ++measured;
    }
    EXPECT_EQ(measured, 6);
    EXPECT_THAT(audit(), exits(0));
  }
};

TEST_P(KilledServer, ARequestThatAlwaysKillsALaunchedServerIsAFailedRowAtTheSecondDeath) {
  launch(R"(echo >> starts; exec "$@")", {{"env", {{"FATAL_BYTES", kFatalBytes}}}});
  EXPECT_THAT(run({"--concurrency", GetParam()}), exits(3, "out of memory", "--resume"));
  for (const Json& row : read_rows(only_run())) EXPECT_FALSE(row.contains("error")) << row;
  EXPECT_THAT(resume(only_run()), exits(3, "2 of 6 requests failed"));
  expect_only_the_killer_failed();
  EXPECT_EQ(read_file(path() / "starts"), "\n\n\n");
}

TEST_P(KilledServer, ARequestThatAlwaysKillsSomeoneElsesServerIsAFailedRowAtTheSecondDeath) {
  route("llama.cpp");
  fake.reset();
  const auto with_a_new_server = [&](const Words& arguments) {
    ChildProcess server({{"sh", "-c", R"(exec "$@" >&2)", "sh", program("fake-server"), port_of(url)},
                         {{"FATAL_BYTES", kFatalBytes}},
                         path()});
    EXPECT_TRUE(comes_true([&] { return assay({"doctor", "--route", "route.json"}).status == 0; }));
    const CommandResult result = assay(arguments);
    server.stop(Seconds(0));
    return result;
  };
  EXPECT_THAT(with_a_new_server(fake_run({"--concurrency", GetParam()})), exits(3, "the server is gone"));
  EXPECT_THAT(with_a_new_server(fake_resume(only_run())), exits(3, "invoice", "start it", "--resume"));
  EXPECT_THAT(with_a_new_server(fake_resume(only_run())), exits(3, "2 of 6 requests failed"));
  expect_only_the_killer_failed();
}

INSTANTIATE_TEST_SUITE_P(AtConcurrency, KilledServer, testing::Values("1", "3"));

TEST_F(ServerFault, ARequestThatWasAnsweredBetweenTwoDeathsIsStillSent) {
  launch(R"(exec "$@" 3)");
  EXPECT_THAT(run({"--limit", "1", "--warmups", "0", "--repeats", "7"}), exits(3, "--resume"));
  EXPECT_THAT(resume(only_run()), exits(3, "1 of 7 requests failed"));
  EXPECT_FALSE(read_rows(only_run()).back().contains("error"));
}

TEST_F(ServerFault, OneDeathUnderAConcurrentLoadFailsNoRow) {
  launch(R"(exec "$@" $(cat fatal_request))");
  write("fatal_request", "6");
  EXPECT_THAT(run({"--concurrency", "3"}), exits(3, "the server is gone"));
  write("fatal_request", "");
  EXPECT_THAT(resume(only_run()), exits(0));
  EXPECT_THAT(audit(), exits(0));
}

class ServedFile : public ServerRun {
 protected:
  ServedFile() {
    write("m.gguf", "the weights");
    write("other.gguf", "other weights");
  }

  static std::string props(const std::string& file) {
    return dump_compact({{"build_info", "b1"}, {"model_path", file}});
  }

  std::string recorded_status(const std::string& said = "") {
    if (fake) fake->take_posts();
    Json json = read_json_file(path() / "route.json");
    json["weights"] = "m.gguf";
    write_json("route.json", json);
    fs::remove_all(path() / "exploratory");
    EXPECT_THAT(run({"--limit", "1"}), exits(0, said));
    if (fake) fake->take_posts();
    EXPECT_TRUE(record()["model"]["files"].contains("m.gguf"));
    return record()["model"]["weights"];
  }
};

TEST_F(ServedFile, AServerThatLoadsNoModelLeavesTheWeightsDeclared) {
  route("llama.cpp");
  EXPECT_EQ(recorded_status(), "declared");
  fake->pages["/props"] = props(path() / "m.gguf");  // it may have loaded an earlier file of that name
  EXPECT_EQ(recorded_status(), "declared");
  launch(R"(exec "$@" # --model m.gguf)");
  EXPECT_EQ(recorded_status(), "declared");
}

TEST_F(ServedFile, ALaunchedServerVerifiesOnlyTheUnchangedFileThatItNames) {
  launch(R"(exec "$@")");
  write("props.json", props("m.gguf"));
  EXPECT_EQ(recorded_status(), "verified");
  unseal(only_run(), 1);
  write("props.json", props("other.gguf"));
  EXPECT_THAT(resume(only_run()), exits(2, "nothing shows that it loaded the weights"));
  EXPECT_EQ(recorded_status("says that it loaded"), "declared");

  write("props.json", props("m.gguf"));
  launch(R"(cp other.gguf m.gguf; exec "$@")");
  EXPECT_EQ(recorded_status(), "declared");
}

TEST_F(ServedFile, OllamaVerifiesOnlyTheFileWhoseHashItGives) {
  route("chat");
  fake->pages = {{"/api/version", R"({"version": "0.24.0"})"}};
  for (const std::string content : {"the weights", "other weights"}) {
    fake->pages["/api/show"] = dump_compact(
        {{"modelfile", "# FROM m:latest\n\nFROM /models/blobs/sha256-" + sha256(content) + "\n"}});
    EXPECT_EQ(recorded_status(), content == "the weights" ? "verified" : "declared");
  }
}

}  // namespace
}  // namespace assay
