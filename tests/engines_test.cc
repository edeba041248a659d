// What is particular to vLLM and SGLang, against fakes.
#include "tests/server_run.h"

namespace assay {
namespace {

using testing::HasSubstr;

using Engine = ServerRun;

TEST_F(Engine, SglangDoesAllThreeMethodsFromItsShippedRoute) {
  Json shipped = read_json_file(source_path("suites/routes/sglang.json"));
  shipped["url"] = url;
  write_json("route.json", shipped);
  fake->pages = {{"/server_info", R"({"version": "1.0.1", "disable_radix_cache": true})"}};
  fake->tamper = [](const ServedRequest& request, ServedReply& reply) {
    const Json body = Json::parse(request.body);
    if (body["max_tokens"] == 0) {
      reply = {.status = 400, .body = R"({"object": "error", "message": "max_tokens must be positive"})"};
    } else if (body.contains("json_schema") && !body["json_schema"].is_string()) {
      reply = {.status = 400, .body = R"({"message": "'json_schema': Input should be a valid string"})"};
    } else if (body.contains("echo")) {
      Json document = Json::parse(reply.body);
      document["choices"][0]["logprobs"]["token_logprobs"].push_back(-99);
      document["usage"]["completion_tokens"] = 1;
      reply.body = dump_compact(document);
    }
  };
  const CommandResult result = run({"--methods", "baseline,constrained,grammar"});
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(result.output, testing::Not(HasSubstr("prefix cache")));
  EXPECT_EQ(record()["route"]["details"]["adaptations"],
            "json_schema as a string; max_tokens 1 when scoring");
  for (const Json& row : read_rows(only_run())) {
    if (row["method"] != "constrained") continue;
    EXPECT_GT(row["scores"]["urgent"][0]["log_likelihood"], -99);
    EXPECT_GT(row["server_prompt_tokens"], 4 * row["prompt_tokens"].get<int>());
  }
  EXPECT_THAT(audit(), exits(0));
}

TEST_F(Engine, ALaunchedVllmGetsAFoldersWholePathOrTheRevision) {
  const std::string commit(40, 'c');
  const fs::path snapshot = path() / "models--org--m/snapshots" / commit;
  fs::create_directories(snapshot);
  fs::copy(path() / "model", snapshot);
  write("vllm", fmt::format("echo \"$@\" > asked; exec {} {}", program("fake-server"), port_of(url)));
  fake.reset();
  route("completions", {{"model", "{model}"}, {"launch", {{"argv", {"sh", "vllm", "serve", "{model}"}}}}});
  for (const auto& [model, words] : std::map<std::string, std::string>{
           {"model",
            fmt::format("serve {} --served-model-name model\n", fs::canonical(path() / "model").string())},
           {snapshot, fmt::format("serve org/m --revision {}\n", commit)}}) {
    EXPECT_THAT(assay({"run", "suite.json", "--model", model, "--route", "route.json"}), exits(0));
    EXPECT_EQ(read_file(path() / "asked"), words);
  }
}

}  // namespace
}  // namespace assay
