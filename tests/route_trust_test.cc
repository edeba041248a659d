// A route's keys never reach a record, and a record's route is never followed.
#include "harness/record/run.h"
#include "tests/server_run.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Every key here holds "zq", and looks like no well-known kind.
class RouteKeys : public ServerRun {
 protected:
  void expect_no_key(const CommandResult& result) const {
    std::string written = result.output + result.error_output;
    for (const fs::path& folder : runs()) {
      for (const auto& file : fs::directory_iterator(folder)) written += read_file(file);
    }
    const std::size_t at = written.find("zq-");
    EXPECT_EQ(at == std::string::npos ? "" : written.substr(at - std::min<std::size_t>(at, 60), 100), "");
  }
};

TEST_F(RouteKeys, KeysInHeadersCookiesTheBodyAndTheUrlAreNeverWrittenOrPrinted) {
  route("chat", Json::parse(R"({"stream": true, "description": "with zq-header-1",
    "headers": {"X-AuthToken": "zq-header-1", "X-Unheard-Of": "zq-header-2", "Cookie": "a=zq-cookie-1; b=zq-cookie-2"},
    "extra_body": {"token": "zq-body-1", "api_key": "zq-body-2", "deep": [{"x": "zq-body-3"}], "top_k": 40}})"));
  Json json = read_json_file(path() / "route.json");
  json["url"] = replace_all(url, "//", "//ann:zq-url-1@");
  write_json("route.json", json);
  const std::string echo =
      "zq-header-1 zq-header-2 zq-cookie-1 zq-cookie-2 zq-body-1 zq-body-2 zq-body-3 zq-url-1";
  fake->pages["/version"] = dump_compact({{"version", echo}});
  fake->text = echo;
  fake->tamper = [&, count = 0](const ServedRequest& request, ServedReply& reply) mutable {
    if (is_probe(request)) return;
    if (++count == 2) reply = {.status = 401, .body = echo};
    if (count == 3) reply.body = event(dump_compact({{"error", echo}}));
    if (count == 4) {
      reply.body = event(R"({"choices": [{"delta": {"reasoning": "zq-hea"}}]})") +
                   event(R"({"choices": [{"delta": {"reasoning": "der-1"}, "finish_reason": "length"}]})");
    }
  };
  const CommandResult result = run();
  EXPECT_THAT(result, exits(3, "status 401"));
  expect_no_key(result);
  expect_no_key(assay({"doctor", "--route", "route.json"}));
  const ServedRequest sent = fake->take_posts().back();
  EXPECT_EQ(sent.headers.at("cookie"), "a=zq-cookie-1; b=zq-cookie-2");
  EXPECT_EQ(Json::parse(sent.body)["token"], "zq-body-1");
  const Json definition = record()["route"]["definition"];
  EXPECT_EQ(definition["headers"]["X-AuthToken"], "$SECRET");
  EXPECT_EQ(definition["extra_body"]["top_k"], 40);
  EXPECT_THAT(audit(), exits(0));

  unseal(only_run(), 5);
  json["extra_body"]["top_k"] = 1;
  write_json("other.json", json);
  EXPECT_THAT(assay({"run", "--resume", only_run(), "--model", "model", "--route", "other.json"}),
              exits(2, "extra_body"));
  expect_no_key(resume(only_run()));
  EXPECT_TRUE(is_sealed(only_run()));
}

TEST_F(RouteKeys, KeysInALaunchAreNeverWrittenOrPrinted) {
  fake.reset();
  write("serve.sh", R"(server=$1 port=$2; "$server" "$port" 5; echo "$@" $UNHEARD_OF $HF_TOKEN; exit 1)");
  const Words argv = {"sh",         "serve.sh",   program("fake-server"),
                      port_of(url), "--api-keys", "zq-arg-1",
                      "-hft",       "zq-arg-2",   "--api-key",
                      "zq-arg-3",   "zq-arg-4",   "--other=zq-arg-5",
                      "--ctx-size", "131072"};
  route("llama.cpp",
        {{"launch",
          {{"argv", argv}, {"env", {{"UNHEARD_OF", "zq-env-1"}}}, {"stop", Words{"true", "zq-stop-1"}}}}});
  const CommandResult result = run_command(
      {Words{program("assay")} + fake_run(), {{"HF_TOKEN", "zq-inherited-1"}}, path()}, Seconds(600));
  EXPECT_THAT(result, exits(3, "--api-key $SECRET $SECRET"));
  expect_no_key(result);
  EXPECT_EQ(record()["route"]["definition"]["launch"]["argv"].back(), "131072");
}

TEST_F(RouteKeys, KeysInARunnersPrefixOrCommandAreNeverWrittenOrPrinted) {
  write("start.sh", R"("$1" "$2"; echo "$@" $UNHEARD_OF >&2; exit 1)");
  write_json("route.json",
             {{"name", "fake"},
              {"kind", "libtorch"},
              {"prefix", Words{"env", "UNHEARD_OF=zq-env-1"}},
              {"command", Words{"sh", "start.sh", program("fake-runner"), "script.json", "-k", "zq-arg-1"}}});
  script({{"fault", "die"}, {"fault_on", {2}}});
  const CommandResult result = run();
  EXPECT_THAT(result, exits(3, "-k $SECRET $SECRET"));
  expect_no_key(result);
}

TEST_F(RouteKeys, AMistakeInTheRouteFileShowsNoKey) {
  const std::string start = R"({"name": "r", "kind": "chat", "url": "http://127.0.0.1:1", )";
  for (const char* rest : {R"("launch": {"argv": ["s", "--api-key", "zq-1", "--port", 80]}})",
                           R"("launch": "s --api-key zq-1"})", R"("extra_body": "token=zq-1"})",
                           R"("headers": {"A": "zq-1\q"}})"}) {
    write("route.json", start + rest);
    const CommandResult result = run();
    EXPECT_THAT(result, exits(2, "route.json"));
    expect_no_key(result);
  }
}

TEST_F(RouteKeys, AKeyThatIsAlsoALabelChangesNoAnswer) {
  fake->text = R"({"topic": "shipping", "urgent": false})";
  route("chat", {{"headers", {{"X-Api-Key", "shipping"}, {"X-Team", "urgent"}, {"X-Auth", "false"}}}});
  for (const Json& row : read_rows(finished_run())) {
    EXPECT_EQ(row["text"], fake->text);
    EXPECT_EQ(row["exact_match"], row["case"] == "late");
  }
}

class StrangersResume : public ServerRun {
 protected:
  // An unfinished run whose record is then given `patch`.
  void receive(const Json& patch) {
    fs::remove_all(path() / "exploratory");
    unseal(finished_run(), 3);
    Json theirs = record();
    theirs["route"]["definition"] = {{"name", "fake"}, {"kind", "libtorch"}};
    theirs.merge_patch(patch);
    write_json((only_run() / "run.json").string(), theirs);
  }

  CommandResult resume_with(const Words& more) const {
    return run_command({Words{program("assay"), "run", "--resume", only_run()} + more,
                        {{"MY_KEY", "zq-key-1"}, {"HF_ENDPOINT", url}, {"HF_HUB_CACHE", path() / "cache"}},
                        path()},
                       Seconds(600));
  }
};

TEST_F(StrangersResume, NothingInTheRecordIsRunOrContacted) {
  const Words touch = {"touch", "ran"};
  for (const Json& definition :
       {Json{{"command", touch}}, Json{{"prefix", touch}}, Json{{"model_path", "model"}},
        Json{{"kind", "chat"}, {"url", url}, {"api_key_env", "MY_KEY"}},
        Json{{"kind", "chat"}, {"url", url}, {"launch", {{"argv", touch}}}}}) {
    receive({{"route", {{"definition", definition}}}});
    EXPECT_THAT(resume_with({"--model", "model"}), exits(2, "--route")) << definition;
  }
  EXPECT_FALSE(fs::exists(path() / "ran"));
  EXPECT_THAT(fake->server.take_requests(), IsEmpty());
  EXPECT_THAT(resume(only_run()), exits(0));
}

TEST_F(StrangersResume, TheRecordsModelIsNeitherDownloadedNorOpened) {
  for (const std::string& model : Words{"their/model@" + std::string(40, 'a'), "model"}) {
    receive({{"settings", {{"model", model}}}});
    EXPECT_THAT(resume_with({"--route", "route.json"}), exits(2, "--model"));
  }
  EXPECT_THAT(fake->server.take_requests(), IsEmpty());
}

TEST_F(StrangersResume, TheRecordsConcurrencyIsBounded) {
  receive({{"settings", {{"concurrency", -1}}}});
  route("chat");
  EXPECT_THAT(resume(only_run()), exits(2, "concurrency"));
}

using ResumeHint = ServerRun;

TEST_F(ResumeHint, IsACommandThatWorks) {
  fs::rename(path() / "route.json", path() / "my route.json");
  script({{"fault", "die"}, {"fault_on", {2}}});
  const CommandResult stopped =
      assay({"run", "suite.json", "--model", "model", "--route", "my route.json", "--root", "my runs"});
  const std::string_view lead = "to go on: assay";
  ASSERT_THAT(stopped, exits(3, lead));
  const std::string rest = stopped.error_output.substr(stopped.error_output.find(lead) + lead.size());
  EXPECT_THAT(assay({"show", "latest", "--root", "my runs"}), exits(0, "--model MODEL --route FILE"));
  EXPECT_THAT(run_command({{"sh", "-c", "\"$0\"" + rest, program("assay")}, {}, path()}, Seconds(600)),
              exits(0));
}

TEST_F(ResumeHint, AShippedRunnerAndACachedModelNeedNoFlags) {
  if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the runner is not built";
  const std::string commit(40, 'a');
  const fs::path snapshots = path() / "cache/models--org--tiny/snapshots";
  fs::create_directories(snapshots);
  fs::copy(path() / "model", snapshots / commit);
  write_json("route.json", {{"name", "plain"}, {"kind", "libtorch"}, {"settings", {{"threads", 1}}}});
  const auto with_cache = [&](const Words& arguments) {
    return run_command({Words{program("assay")} + arguments,
                        {{"HF_HUB_CACHE", path() / "cache"}, {"HF_HUB_OFFLINE", "1"}},
                        path()},
                       Seconds(600));
  };
  ASSERT_THAT(with_cache({"run", "suite.json", "--model", "org/tiny@" + commit, "--route", "route.json",
                          "--limit", "1", "--methods", "constrained"}),
              exits(0));
  unseal(only_run(), 2);
  EXPECT_THAT(with_cache({"show", "latest"}).output,
              testing::AllOf(HasSubstr("--resume"), Not(HasSubstr("--route")), Not(HasSubstr("--model"))));
  EXPECT_THAT(with_cache({"run", "--resume", "latest"}), exits(0));
  EXPECT_EQ(record()["model"]["name"], "org/tiny");
}

}  // namespace
}  // namespace assay
