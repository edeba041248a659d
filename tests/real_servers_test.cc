// llama-server and Ollama from conda-forge, on loopback, with SmolLM2-135M-Instruct as a GGUF file.
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdlib>
#include <thread>

#include "harness/base/errors.h"
#include "harness/base/stopwatch.h"
#include "harness/base/strings.h"
#include "tests/real_model.h"
#include "tests/support/http/fake_inference.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;

constexpr Seconds kPatience(800);

// NOLINTBEGIN(*-reinterpret-cast): the socket interface asks for them
int free_port() {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  if (::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw EnvironmentError("no free port: {}", system_error_text());
  }
  return ntohs(address.sin_port);
}
// NOLINTEND(*-reinterpret-cast)

Words pinned(const Words& arguments) { return Words{source_path("tools/pinned")} + arguments; }

class RealServer : public testing::Test {
 protected:
  void SetUp() override {
    const std::optional<fs::path> found = real_model();
    if (!found) GTEST_SKIP() << kNoNetwork;
    const fs::path& model = *found;
    ASSERT_THAT(run_command({pinned({"llama-to-gguf", model, here / "f16.gguf", "f16"})}, kPatience),
                exits(0));

    // The prefill skips the indentation, on which this small model is nearly tied.
    Json suite = small_suite();
    suite.merge_patch(
        Json::parse(R"({"warmups": 0, "methods": ["baseline"], "max_new_tokens": 24, "examples": [
      {"context": "Refund me at once!", "expected": {"topic": "billing", "urgent": true}}]})"));
    suite["prefill"] = "{\n  \"topic\":";
    here.write_json("suite.json", suite);
  }

  fs::path measure(const Json& route, const Words& more = {}) const {
    here.write_json("server.json", route);
    const CommandResult result =
        here.assay(Words{"run", "suite.json", "--route", "server.json", "--json"} + more);
    if (result.status != 0) throw EnvironmentError("the run failed: {}", result.error_output);
    const fs::path run = Json::parse(result.output)["run"].get<std::string>();
    EXPECT_THAT(here.assay({"audit", run}), exits(0));
    return run;
  }

  Json llama_route(const char* kind) const {
    return {{"name", kind},
            {"kind", kind},
            {"url", "http://" + address},
            {"weights", "f16.gguf"},
            {"launch",
             {{"argv", pinned({"llama-server", "--model", "f16.gguf", "--host", "127.0.0.1", "--port", port,
                               "--ctx-size", "1024", "--parallel", "2", "--threads", "1"})}}}};
  }

  void start_ollama() {
    // Ollama writes its keys and models under HOME, and tools/pinned must still find the user's cache.
    const std::string cache = environment_variable("XDG_CACHE_HOME")
                                  .value_or(environment_variable("HOME").value_or("") + "/.cache");
    const std::map<std::string, std::string> environment = {{"OLLAMA_HOST", ollama_address},
                                                            {"OLLAMA_NO_CLOUD", "1"},
                                                            {"HOME", here.path()},
                                                            {"XDG_CACHE_HOME", cache}};
    ASSERT_THAT(run_command({pinned({"ollama", "--help"})}, kPatience), exits(0));
    ollama.emplace(Command{pinned({"ollama", "serve"}), environment});
    here.write(
        "Modelfile",
        "FROM ./f16.gguf\nPARAMETER num_thread 1\nPARAMETER repeat_penalty 1\nPARAMETER num_ctx 512\n");
    const Command create{pinned({"ollama", "create", "smol", "-f", "Modelfile"}), environment, here.path()};
    for (const Stopwatch waited; run_command(create, kPatience).status != 0;) {
      ASSERT_LT(waited.elapsed_ms(), 60'000) << ollama->error_output();
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  }

  // Ollama has room for 512 tokens. For the first it drops the example, and for the second it cuts the text.
  void expect_cuts_to_fail() const {
    for (const std::size_t sentences : {66, 200}) {
      Json suite = read_json_file(here / "suite.json");
      suite["cases"][0]["context"] =
          replace_all(std::string(sentences, 'x'), "x", "The parcel is late again. ");
      here.write_json("long.json", suite);
      EXPECT_THAT(
          here.assay({"run", "long.json", "--route", "server.json", "--limit", "2", "--repeats", "1"}),
          exits(3, "the server cut the prompt", "1 of 2 requests failed"));
    }
  }

  Workspace here;
  std::optional<ChildProcess> ollama;
  std::string ollama_address = "127.0.0.1:" + std::to_string(free_port());
  std::string port = std::to_string(free_port());
  std::string address = "127.0.0.1:" + port;
};

TEST_F(RealServer, LlamaServerGetsTheIdsAndGivesTheNativeRunnersTokens) {
  const fs::path plain = measure(llama_route("llama.cpp"));
  const Json record = read_json_file(plain / "run.json");
  EXPECT_EQ(record["model"]["weights"], "verified");
  EXPECT_TRUE(record["model"]["files"].contains("f16.gguf"));
  const std::string version = record["route"]["details"]["server_version"];
  EXPECT_THAT(run_command({pinned({"llama-server", "--version"})}, kPatience),
              exits(0, "(" + version.substr(version.find('-') + 1) + ")"));
  EXPECT_TRUE(record["sittings"][0]["server_stop"].is_string());
  for (const Json& row : read_rows(plain)) {
    EXPECT_EQ(row["finish_reason"], "stop");
    EXPECT_EQ(row["completion_tokens"], row["tokens"].size());
    EXPECT_EQ(row["cached_tokens"], 0) << "a repeat was served from the cache";
  }

  Json streaming = llama_route("llama.cpp");
  streaming["stream"] = true;
  const fs::path streamed = measure(streaming, {"--repeats", "1"});
  for (const Json& row : read_rows(streamed)) EXPECT_LT(row["ttft_ms"], row["inference_ms"]);

  // The server batches these as they happen to arrive, which can turn a near tie: no tokens are compared.
  const fs::path concurrent = measure(streaming, {"--concurrency", "2", "--repeats", "1"});
  EXPECT_EQ(read_json_file(concurrent / "summary.json")["methods"]["baseline"]["schema_compliant_rate"], 1);

  for (const char* kind : {"llama.cpp", "completions"}) {
    const fs::path held =
        measure(llama_route(kind), {"--methods", "grammar", "--repeats", "1", "--limit", "1"});
    EXPECT_EQ(read_rows(held).back()["schema_compliant"], true) << read_rows(held).back()["text"];
  }

  if (!fs::exists(program("assay-libtorch"))) return;
  const fs::path native = measure({{"name", "native"}, {"kind", "libtorch"}},
                                  {"--device", "cpu", "--threads", "1", "--repeats", "1"});
  EXPECT_THAT(here.assay({"diff", native, plain, streamed, "--require", "tokens"}), exits(0));
}

TEST_F(RealServer, LlamaServerCannotScoreAndSaysSo) {
  here.write_json("suite.json", small_suite());
  here.write_json("server.json", llama_route("completions"));
  EXPECT_THAT(here.assay({"run", "suite.json", "--route", "server.json", "--methods", "constrained"}),
              exits(2, "log-probabilities"));
}

TEST_F(RealServer, OllamaAnswersChatAndACutPromptIsAFailedRow) {
  ASSERT_NO_FATAL_FAILURE(start_ollama());
  const Json route = {{"name", "ollama"}, {"kind", "chat"},        {"url", "http://" + ollama_address},
                      {"model", "smol"},  {"weights", "f16.gguf"}, {"stream", true}};
  const fs::path run = measure(route, {"--repeats", "1", "--methods", "baseline,grammar"});
  EXPECT_THAT(read_json_file(run / "run.json")["route"]["details"].dump(), HasSubstr("0.24"));
  EXPECT_EQ(read_json_file(run / "run.json")["model"]["weights"], "verified");
  EXPECT_THAT(read_json_file(run / "summary.json")["warnings"].dump(), HasSubstr("cach"));
  for (const Json& row : read_rows(run)) {
    EXPECT_TRUE(row["input_sha256"].is_null());
    EXPECT_GT(row["completion_tokens"], 0);
    EXPECT_GT(row["ttft_ms"], 0);
    EXPECT_EQ(row["schema_compliant"], true) << row["text"];
  }

  EXPECT_EQ(read_json_file(run / "run.json")["model"]["name"], "smol");
  expect_cuts_to_fail();
}

TEST_F(RealServer, LlamaServerAnswersChatUnderItsOwnName) {
  const fs::path run = measure(llama_route("chat"), {"--repeats", "1", "--methods", "baseline,grammar"});
  const Json record = read_json_file(run / "run.json");
  EXPECT_EQ(record["model"]["name"], "f16.gguf");
  EXPECT_EQ(record["model"]["tokenizer_sha256"], "");
  for (const Json& row : read_rows(run)) EXPECT_EQ(row["schema_compliant"], true) << row["text"];
}

TEST_F(RealServer, TheDefaultModelsIdsGoOnlyToItsOwnTokenizer) {
  Json route = llama_route("llama.cpp");
  route["model"] = "alias";
  EXPECT_EQ(read_json_file(measure(route, {"--limit", "1"}) / "run.json")["model"]["name"], "alias");

  FakeInference other;
  other.pages["/tokenize"] = R"({"tokens": [1, 2, 3]})";
  here.write_json("server.json", {{"name", "other"}, {"kind", "completions"}, {"url", other.server.url()}});
  EXPECT_THAT(here.assay({"run", "suite.json", "--route", "server.json"}), exits(2, "another tokenizer"));
  other.pages["/v1/models"] = R"({"data": [{"id": "Qwen/Qwen3-8B"}]})";
  EXPECT_THAT(here.assay({"run", "suite.json", "--route", "server.json"}), exits(2, "has Qwen/Qwen3-8B"));
}

class RealGateway : public RealServer {
 protected:
  void SetUp() override {
    if (!environment_variable("ASSAY_TEST_GATEWAY")) GTEST_SKIP() << "tools/test --only=gateway runs it";
    RealServer::SetUp();
  }
};

TEST_F(RealGateway, LiteLlmInFrontOfLlamaServerAndOllama) {
  ASSERT_THAT(
      run_command({pinned({"litellm", "--help"}), {{"LITELLM_LOCAL_MODEL_COST_MAP", "True"}}}, kPatience),
      exits(0));
  ASSERT_NO_FATAL_FAILURE(start_ollama());
  const ChildProcess llama({llama_route("chat")["launch"]["argv"], {}, here.path()});
  const auto entry = [](const char* name, const char* model, const std::string& base) {
    return Json{{"model_name", name},
                {"litellm_params", {{"model", model}, {"api_base", "http://" + base}, {"api_key", "none"}}}};
  };
  here.write_json("gateway.yaml", {{"model_list",
                                    {entry("via-llama", "openai/any", address + "/v1"),
                                     entry("via-ollama", "ollama_chat/smol", ollama_address)}}});
  const std::string gateway_port = std::to_string(free_port());
  const std::string key = "sk-gateway-7f3a9c1e5b8d2046";
  ::setenv("GATEWAY_KEY", key.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread reads it
  const ChildProcess gateway(
      {Words{"sh", "-c", R"(exec "$@" >&2)", "sh"} +
           pinned({"litellm", "--config", "gateway.yaml", "--host", "127.0.0.1", "--port", gateway_port}),
       {{"LITELLM_MASTER_KEY", key}, {"LITELLM_LOCAL_MODEL_COST_MAP", "True"}},
       here.path()});
  Json route = {{"name", "gateway"},
                {"kind", "chat"},
                {"url", "http://127.0.0.1:" + gateway_port},
                {"api_key_env", "GATEWAY_KEY"}};
  here.write_json("server.json", route);
  // It serves two models, so the first thing that it has to say is that one must be named.
  for (const Stopwatch waited; !testing::Matches(exits(3, "via-llama, via-ollama"))(
           here.assay({"doctor", "--route", "server.json"}));) {
    ASSERT_LT(waited.elapsed_ms(), 180'000) << gateway.error_output();
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }
  for (const std::string model : {"via-llama", "via-ollama"}) {
    for (const bool stream : {false, true}) {
      route.update({{"model", model}, {"stream", stream}});
      const fs::path run = measure(route, {"--repeats", "1", "--methods", "baseline,grammar"});
      EXPECT_EQ(read_json_file(run / "run.json")["model"]["name"], model);
      for (const Json& row : read_rows(run)) {
        EXPECT_GT(row["completion_tokens"], 0);
        EXPECT_TRUE(row["method"] == "baseline" || row["schema_compliant"] == true) << row["text"];
      }
    }
  }
  expect_cuts_to_fail();
}

}  // namespace
}  // namespace assay
