// The shipped routes to hosted APIs, with only the host changed, against fakes that enforce their rules.
#include <fmt/format.h>

#include "harness/base/strings.h"
#include "tests/support/http/fake_hosted_api.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Hosted : public Workspace {
 public:
  explicit Hosted(const std::string& provider, const Json& more = Json::object())
      : api(provider), route(read_json_file(source_path("suites/routes/" + provider + ".json"))) {
    const std::string url = route["url"];
    route["url"] = api.server.url() + url.substr(url.find('/', 8));
    route.update(more);
    write_json("route.json", route);
  }

  // With an empty cache and no hub, so that a download would fail.
  CommandResult measure(const Words& arguments = {"suite.json"},
                        std::string_view key = FakeHostedApi::kKey) const {
    return run_command({Words{program("assay"), "run"} + arguments + Words{"--route", "route.json"},
                        {{route["api_key_env"], std::string(key)},
                         {"ASSAY_HOME", source_path("")},
                         {"HF_HUB_CACHE", path() / "hub"},
                         {"HF_HUB_OFFLINE", "1"}},
                        path()},
                       Seconds(600));
  }

  void use_schema(const std::string& schema) const {
    Json suite = small_suite();
    suite["schema"] = Json::parse(schema);
    write_json("suite.json", suite);
  }

  Json record() const { return read_json_file(only_run() / "run.json"); }
  Json summary() const { return read_json_file(only_run() / "summary.json"); }
  Json last_format() {
    Json format;
    for (const Json& body : api.take_bodies()) format = body.value("response_format", format);
    return format["json_schema"];
  }

  FakeHostedApi api;
  Json route;
};

class EveryHostedApi : public testing::TestWithParam<const char*> {};

TEST_P(EveryHostedApi, RunsDiagnosticAtTheFirstTryUnderItsOwnName) {
  for (const bool reasons_and_streams : {false, true}) {
    Hosted hosted(GetParam(), reasons_and_streams ? Json{{"stream", true}} : Json::object());
    hosted.api.reasons = reasons_and_streams;
    const std::string model = hosted.route["model"];
    const CommandResult result = hosted.measure({"diagnostic"});
    ASSERT_THAT(result, exits(0, fmt::format("diagnostic on {0}, which answers as {0}-2027", model)));
    EXPECT_THAT(result.output, AllOf(Not(HasSubstr("SmolLM2")), Not(HasSubstr("not greedy")),
                                     Not(HasSubstr("reasoning")), Not(HasSubstr("strict"))));
    EXPECT_EQ(hosted.summary()["model"], model);
    EXPECT_EQ(hosted.summary()["methods"]["grammar"]["schema_compliant_rate"], 1);
    EXPECT_EQ(hosted.api.take_bodies().back()["temperature"], 0);
    EXPECT_THAT(hosted.assay({"audit", hosted.only_run()}), exits(0));
    for (const auto& file : fs::directory_iterator(hosted.only_run()))
      EXPECT_THAT(read_file(file), Not(HasSubstr("the-provider")));
  }
}

TEST_P(EveryHostedApi, AWrongKeyStopsTheRunBeforeItStartsAndIsNotShown) {
  const Hosted hosted(GetParam());
  const CommandResult result = hosted.measure({"suite.json"}, "an0ther-key-entirely");
  EXPECT_THAT(result, exits(2, "Incorrect API key provided", "$SECRET"));
  EXPECT_THAT(result.error_output, Not(HasSubstr("an0ther")));
  EXPECT_THAT(hosted.runs(), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Shipped, EveryHostedApi,
                         testing::Values("openai", "anthropic", "gemini", "mistral", "azure", "openrouter"),
                         [](const auto& provider) { return provider.param; });

TEST(HostedApi, APlainModelGetsTheLeastThatAsksForGreedyDecoding) {
  Hosted hosted("openai");
  ASSERT_THAT(hosted.measure({"suite.json", "--methods", "baseline"}), exits(0));
  Json body = hosted.api.take_bodies().back();
  body.erase("messages");
  EXPECT_EQ(dump_compact(body), R"({"model":"gpt-5.4-mini","max_tokens":64,"temperature":0,"stream":false})");
  EXPECT_FALSE(hosted.record()["route"]["details"].contains("adaptations"));
}

TEST(HostedApi, AModelThatMustReasonIsNotGreedyAndReasoningIsNamedAsTheCause) {
  Hosted hosted("openai");
  hosted.api.reasons = hosted.api.must_reason = true;
  EXPECT_THAT(hosted.measure(), exits(0, "decoding is not greedy", "because reasoning used it up"));
  EXPECT_EQ(hosted.record()["route"]["details"]["adaptations"],
            R"(max_completion_tokens in place of max_tokens; no temperature; reasoning_effort "low")");
  const Json row = read_rows(hosted.only_run()).back();
  EXPECT_EQ(row["finish_reason"], "length");
  EXPECT_EQ(row["reasoning_tokens"], 64);
  EXPECT_THAT(hosted.assay({"audit", hosted.only_run()}), exits(0));
}

TEST(HostedApi, AllowedReasoningIsNoPartOfTheAnswerAndCountsAsOutput) {
  for (const char* provider : {"mistral", "gemini"}) {
    Hosted hosted(provider, {{"reasoning", true}, {"stream", true}});
    hosted.api.reasons = true;
    hosted.api.reasoning_tokens = 30;
    EXPECT_THAT(hosted.measure(), exits(0, "came after reasoning"));
    EXPECT_FALSE(hosted.api.take_bodies().back().contains("reasoning_effort"));
    EXPECT_EQ(hosted.summary()["methods"]["baseline"]["schema_compliant_rate"], 1);
    EXPECT_EQ(hosted.summary()["methods"]["baseline"]["tokens_out"], 40);
  }
}

TEST(HostedApi, PydanticsExportGoesInAFormThatStrictModeTakes) {
  Hosted hosted("openai");
  hosted.use_schema(R"({"$defs": {"Topic": {"enum": ["billing", "shipping"], "type": "string"}},
    "properties": {"topic": {"$ref": "#/$defs/Topic", "description": "What it is about"},
                   "urgent": {"type": "boolean", "default": false},
                   "note": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": null}},
    "required": ["topic"], "title": "Ticket", "type": "object"})");
  const CommandResult result = hosted.measure();
  EXPECT_THAT(result, exits(0));
  EXPECT_THAT(result.output, Not(HasSubstr("strict")));
  EXPECT_EQ(hosted.last_format()["strict"], true);
}

TEST(HostedApi, ASchemaWithNoStrictFormGoesWithoutAndTheRunSaysWhy) {
  for (const auto& [third, why] : std::map<std::string, std::string>{
           {R"({"type": "object", "additionalProperties": {"type": "string"}})", "note has free keys"},
           {R"({"type": "string"})", R"(rule out the answer of case "charged")"},
           {R"({"type": ["string", "null"], "minLength": 1})", "'minLength' is not permitted"}}) {
    const std::string schema = R"({"type": "object", "required": ["topic", "urgent"], "properties": {
      "topic": {"enum": ["billing", "shipping"]}, "urgent": {"type": "boolean"}, "note": )" +
                               third + "}}";
    Hosted hosted("openai");
    hosted.use_schema(schema);
    EXPECT_THAT(hosted.measure(), exits(0, R"(goes without "strict")", why));
    const Json format = hosted.last_format();
    EXPECT_FALSE(format.contains("strict"));
    EXPECT_EQ(format["schema"], Json::parse(schema));

    Hosted only_strict("anthropic");
    only_strict.use_schema(schema);
    EXPECT_THAT(only_strict.measure(), exits(2, "strict: Field required", why));
    EXPECT_THAT(dump_compact(only_strict.api.take_bodies()), Not(HasSubstr("charged twice")));
  }
}

TEST(HostedApi, APathThatLacksV1IsToldSo) {
  Hosted hosted("openrouter");
  hosted.route["url"] = hosted.api.server.url() + "/api";
  hosted.write_json("route.json", hosted.route);
  EXPECT_THAT(hosted.measure(), exits(2, "status 404", "a path must spell it", "Resource not found"));
}

TEST(HostedApi, ARunResumesAndTakesNoModelFromItsSuite) {
  const Hosted hosted("azure");
  Json suite = small_suite();
  suite["model"] = "some/other-model";
  hosted.write_json("suite.json", suite);
  ASSERT_THAT(hosted.measure(), exits(0));
  EXPECT_THAT(hosted.record()["route"]["definition"]["url"].get<std::string>(),
              testing::EndsWith("/openai/deployments/gpt-5.4-mini?api-version=2025-04-01-preview"));
  unseal(hosted.only_run(), 7);
  EXPECT_THAT(hosted.measure({"--resume", hosted.only_run()}), exits(0));
  EXPECT_THAT(hosted.assay({"audit", hosted.only_run()}), exits(0));
}

TEST(HostedApi, TokensAndCostsAreInEveryView) {
  const Hosted hosted("openai", {{"price", {{"input", 2}, {"output", 50}}}});
  const CommandResult result = hosted.measure({"suite.json", "--final"});
  double tokens_in = 0;
  for (const Json& row : read_rows(hosted.only_run())) {
    if (row["method"] == "baseline" && row["warmup"] == false)
      tokens_in += row["prompt_tokens"].get<double>() / 6;
  }
  // Ten tokens an answer, and one case of three is right.
  const double cost = ((tokens_in * 2) + (10 * 50)) / 1000;
  const Json figures = hosted.summary()["methods"]["baseline"];
  EXPECT_NEAR(figures["tokens_in"], tokens_in, 1e-6);
  EXPECT_EQ(figures["tokens_out"], 10);
  EXPECT_NEAR(figures["cost_per_1000"], cost, 1e-6);
  EXPECT_NEAR(figures["cost_per_1000_correct"], 3 * cost, 1e-6);

  ASSERT_THAT(hosted.assay({"tables"}), exits(0));
  ASSERT_THAT(hosted.assay({"report", "latest", "--out", "r.html"}), exits(0));
  for (const std::string& view : {result.output, hosted.assay({"diff", "latest"}).output,
                                  read_file(hosted / "final/TABLES.md"), read_file(hosted / "r.html")}) {
    EXPECT_THAT(to_lower(view), AllOf(HasSubstr("tokens in"), HasSubstr(fmt::format("{:.4f}", cost)),
                                      HasSubstr(fmt::format("{:.2f}", 3 * cost))));
  }
  EXPECT_THAT(read_file(hosted / "final/tables.csv"), HasSubstr(fmt::format("{:.6f}", cost)));
}

TEST(HostedApi, IsOneCellOfACampaignWhicheverModelsAreListed) {
  Hosted hosted("openai", {{"api_key_env", nullptr},
                           {"headers", {{"Authorization", "Bearer " + std::string(FakeHostedApi::kKey)}}}});
  hosted.write_json("campaign.json", {{"name", "c"},
                                      {"suites", {"suite.json"}},
                                      {"models", Words{"model", "absent/model"}},
                                      {"routes", {"route.json"}}});
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(hosted.assay({"campaign", "campaign.json"}), exits(0));
    EXPECT_EQ(hosted.record()["model"]["name"], "gpt-5.4-mini");
  }
}

}  // namespace
}  // namespace assay
