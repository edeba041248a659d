// The method `grammar` through `assay run`, on the fake runner and the fake server.
#include "harness/base/strings.h"
#include "harness/text/model_text.h"
#include "tests/support/http/fake_inference.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view kAnswer = R"({"topic": "billing", "urgent": false})";

class GrammarRun : public testing::Test, protected Workspace {
 protected:
  Json record() const { return read_json_file(only_run() / "run.json"); }

  CommandResult run_shipped(const Words& more = {}) const {
    return assay(Words{"run", "diagnostic", "--model", "model", "--route", "route.json"} + more);
  }

  // The tiny model's context is too short for the shipped suite.
  void SetUp() override {
    Json config = read_json_file(path() / "model/config.json");
    config["max_position_embeddings"] = 4096;
    write_json("model/config.json", config);
  }

  void expect_grammar_left_out(const Words& methods = {"baseline", "constrained"}) const {
    EXPECT_THAT(run_shipped({"--limit", "1"}), exits(0, "\"grammar\" is left out"));
    EXPECT_EQ(record()["settings"]["methods"], Json(methods));
    EXPECT_THAT(assay({"audit", only_run()}), exits(0));
  }
};

TEST_F(GrammarRun, TheRunnerGetsAGrammarOnlyForThatMethodAndTheSamePrompt) {
  script({{"grammar_tokens", tokens_for(R"("topic": "shipping", "urgent": false})")}});
  EXPECT_THAT(run({"--methods", "baseline,constrained,grammar"}),
              exits(0, "constrained is ", " as fast as grammar"));
  std::map<std::string, Json> late;
  for (const Json& row : read_rows(only_run())) {
    if (row["case"] == "late") late[row["method"].get<std::string>()] = row;
  }
  EXPECT_EQ(late["grammar"]["exact_match"], true);
  EXPECT_EQ(late["baseline"]["exact_match"], false);
  EXPECT_EQ(late["grammar"]["input_sha256"], late["baseline"]["input_sha256"]);
  EXPECT_GT(read_json_file(only_run() / "summary.json")["methods"]["grammar"]["speedup"], 0);
  EXPECT_THAT(assay({"audit", only_run()}), exits(0));
}

TEST_F(GrammarRun, AnUnsupportedSchemaIsRefusedBeforeAnyRequest) {
  Json suite = small_suite();
  suite["schema"]["properties"]["tags"] = {{"type", "integer"}, {"minimum", 2}, {"maximum", 1}};
  suite["schema"]["required"].push_back("tags");
  write_json("suite.json", suite);
  EXPECT_THAT(run({"--methods", "grammar"}), exits(2, "unsupported", "charged"));
  EXPECT_THAT(request_log(), IsEmpty());
  EXPECT_THAT(runs(), IsEmpty());
}

TEST_F(GrammarRun, AShippedSuiteRunsAllFourMethods) {
  EXPECT_THAT(run_shipped({"--limit", "1"}), exits(0));
  EXPECT_EQ(record()["settings"]["methods"], Json::array({"baseline", "constrained", "grammar", "search"}));
}

TEST_F(GrammarRun, AShippedSuiteStillRunsAndResumesOnARunnerWithoutGrammar) {
  script({{"methods", Words{"baseline", "constrained"}}});
  expect_grammar_left_out();
  unseal(only_run(), 5);
  EXPECT_THAT(resume(only_run()), exits(0));
}

TEST_F(GrammarRun, AShippedSuiteStillRunsOnAModelThatIsRefusedOnlyForGrammar) {
  script({{"refuse_load_for", "grammar"}});
  expect_grammar_left_out({"baseline", "constrained", "search"});
}

TEST_F(GrammarRun, AMethodIsNeverLeftOutIfItWasAskedFor) {
  script({{"methods", Words{"baseline", "constrained"}}});
  EXPECT_THAT(run_shipped({"--methods", "baseline,grammar"}), exits(2, "cannot do the method \"grammar\""));
  EXPECT_THAT(run_shipped({"--methods", "baseline,search"}), exits(2, "cannot do the method \"search\""));
  EXPECT_THAT(runs(), IsEmpty());
}

TEST_F(GrammarRun, AFinalRunOfAnySuiteSaysWhatWasLeftOut) {
  script({{"methods", Words{"baseline", "constrained"}}});
  Json suite = small_suite();
  suite["methods"] = Words{"baseline", "constrained", "grammar", "search"};
  write_json("suite.json", suite);
  EXPECT_THAT(run({"--final"}), exits(0, "\"grammar\" is left out", "\"search\" is left out"));
  EXPECT_THAT(record().dump(), HasSubstr(R"(\"search\" is left out)"));
  EXPECT_THAT(assay({"tables"}), exits(0));
  EXPECT_THAT(assay({"audit"}), exits(0));
}

class GrammarOnServer : public GrammarRun {
 protected:
  GrammarOnServer() {
    fake.tokens = tokens_for(kAnswer);
    fake.text = kAnswer;
  }

  void route(const std::string& kind) const {
    write_json("route.json", {{"name", "served"}, {"kind", kind}, {"url", fake.server.url()}});
  }

  FakeInference fake;
};

TEST_F(GrammarOnServer, EveryDialectCarriesTheSchemaAndNoPrefill) {
  for (const std::string kind : {"completions", "llama.cpp", "chat"}) {
    route(kind);
    const fs::path folder = finished_run({"--methods", "grammar", "--label", slug(kind)});
    const Json body = Json::parse(fake.take_posts().back().body);
    EXPECT_EQ(kind == "llama.cpp" ? body.at("json_schema")
                                  : body.at("response_format").at("json_schema").at("schema"),
              small_suite()["schema"]);
    const Json row = read_rows(folder).back();
    EXPECT_EQ(row["text"].get<std::string>(), kAnswer);
    EXPECT_THAT(assay({"audit", folder}), exits(0));
    if (kind == "chat") continue;
    const auto sent = body.at("prompt").get<TokenIds>();
    EXPECT_THAT(ModelText(path() / "model").tokenizer().decode(sent), Not(testing::EndsWith("{\n")));
    EXPECT_EQ(row["input_sha256"], input_sha256(sent));
  }
}

TEST_F(GrammarOnServer, TwoPromptsForOneCasePassTheAuditAndDiffSaysSo) {
  const fs::path native = finished_run({"--methods", "baseline,grammar"});
  route("llama.cpp");
  const fs::path both = finished_run({"--methods", "grammar,baseline"});
  const fs::path alone = finished_run({"--methods", "grammar"});
  EXPECT_THAT(assay({"audit", both}), exits(0));
  EXPECT_THAT(assay({"diff", native, both}), exits(0, "grammar has no prefill"));
  EXPECT_THAT(assay({"diff", native, alone}), exits(0, "only one side's prompts have the prefill"));
  const CommandResult alike = assay({"diff", both, alone, "--require", "tokens", "--methods", "grammar"});
  EXPECT_THAT(alike, exits(0));
  EXPECT_THAT(alike.output, Not(HasSubstr("prefill")));
}

TEST_F(GrammarOnServer, FrozenIdsLoseJustThePrefill) {
  route("llama.cpp");
  const Json plain = read_rows(finished_run({"--methods", "grammar"})).back();
  ASSERT_THAT(assay({"freeze", "suite.json", "--model", "model", "--out", "frozen.json"}), exits(0));
  write("suite.json", read_file(path() / "frozen.json"));
  const fs::path frozen = finished_run({"--methods", "grammar"});
  EXPECT_EQ(read_rows(frozen).back()["input_sha256"], plain["input_sha256"]);
  EXPECT_THAT(assay({"audit", frozen}), exits(0));
}

TEST_F(GrammarOnServer, IgnoresTheSchemaAndAnswersInProse) {
  fake.heeds_schemas = false;
  fake.text = "Sure! Here it is.";
  for (const char* kind : {"completions", "llama.cpp", "chat"}) {
    route(kind);
    EXPECT_THAT(run({"--methods", "grammar"}), exits(2, "ignores schemas", "Sure!"));
  }
  EXPECT_THAT(runs(), IsEmpty());
}

TEST_F(GrammarOnServer, AShippedSuiteStillRunsOnAServerThatIgnoresSchemas) {
  fake.heeds_schemas = false;
  route("completions");
  expect_grammar_left_out();
}

TEST_F(GrammarOnServer, AValidStartThenSpacesToTheLimit) {
  route("chat");
  fake.text = "{\"topic\":" + std::string(60, ' ');
  fake.tamper = [](const ServedRequest& /*request*/, ServedReply& reply) {
    reply.body = replace_all(reply.body, R"("stop")", R"("length")");
  };
  EXPECT_THAT(run({"--methods", "grammar"}), exits(0, "grammar: 6 of 6 answers hit the token limit"));
  const Json row = read_rows(only_run()).back();
  EXPECT_EQ(row["finish_reason"], "length");
  EXPECT_EQ(row["syntax_valid"], false);
}

}  // namespace
}  // namespace assay
