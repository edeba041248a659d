// `assay` with the LibTorch runner, on the tiny checkpoints.
#include "tests/workspace.h"

namespace assay {
namespace {

class RealRunner : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the LibTorch runner is not built";
  }

  CommandResult run(const Words& more = {}) const {
    return here.assay(Words{"run", "suite.json", "--model", "model", "--warmups", "0", "--repeats", "1"} +
                      more);
  }

  void change_config(const Json& patch) const {
    Json config = read_json_file(here / "model/config.json");
    config.merge_patch(patch);
    here.write_json("model/config.json", config);
  }

  void expect_refusal(const CommandResult& result,
                      const testing::Matcher<const CommandResult&>& matcher) const {
    EXPECT_THAT(result, matcher);
    EXPECT_FALSE(fs::exists(here / "exploratory"));
  }

  Workspace here;
};

TEST_F(RealRunner, BothScoringMethodsAgreeOnBothArchitectures) {
  for (const char* model : {"tests/fixtures/tiny-llama", "tests/fixtures/tiny-lfm2"}) {
    const CommandResult result =
        here.assay({"run", "suite.json", "--model", source_path(model), "--device", "cpu", "--methods",
                    "baseline,constrained,forked", "--prefix-cache", "--json"});
    ASSERT_THAT(result, exits(0));
    std::map<std::string, Json> first_scores;
    for (const Json& row : read_rows(Json::parse(result.output)["run"].get<std::string>())) {
      if (row["method"] == "baseline") continue;
      const Json& expected = first_scores.emplace(row["case"], row["scores"]).first->second;
      for (const char* field : {"topic", "urgent"}) {
        for (std::size_t i = 0; i < 2; ++i) {
          EXPECT_NEAR(row["scores"][field][i]["log_likelihood"], expected[field][i]["log_likelihood"], 0.002);
        }
      }
    }
    EXPECT_EQ(first_scores.size(), 3);
  }
}

TEST_F(RealRunner, TheShippedSuitesRunWithoutWarningsAboutTheirCases) {
  change_config({{"max_position_embeddings", 16384}});
  for (const char* suite : {"diagnostic", "scaling"}) {
    const CommandResult result = here.assay(
        {"run", suite, "--model", "model", "--methods", "constrained", "--warmups", "0", "--repeats", "1"});
    EXPECT_THAT(result, exits(0, "100.0%"));
    EXPECT_THAT(result.error_output, testing::Not(testing::HasSubstr("warning: case")));
  }
}

TEST_F(RealRunner, AnAbsentDeviceIsAnErrorNeverAFallBack) {
  expect_refusal(run({"--device", "cuda:99"}), exits(3, "cuda"));
}

TEST_F(RealRunner, AnUnknownArchitectureIsRefused) {
  change_config({{"model_type", "mamba"}, {"architectures", {"MambaForCausalLM"}}});
  expect_refusal(run(), exits(2, "mamba"));
}

TEST_F(RealRunner, ASettingThatWouldChangeTheNumbersIsRefused) {
  change_config({{"hidden_act", "relu2"}});
  expect_refusal(run(), exits(2, "hidden_act"));
}

TEST_F(RealRunner, ATruncatedWeightFileIsRefused) {
  for (const fs::directory_entry& entry : fs::directory_iterator(here / "model")) {
    if (entry.path().extension() != ".safetensors") continue;
    fs::resize_file(entry.path(), entry.file_size() - 10);
    expect_refusal(run(), exits(2, entry.path().filename().string()));
    return;
  }
  FAIL() << "the model has no weights";
}

TEST_F(RealRunner, AMissingTensorIsRefused) {
  change_config({{"num_hidden_layers", 9}});
  expect_refusal(run(), exits(2, "model.layers."));
}

TEST_F(RealRunner, AMisshapenTensorIsRefused) {
  change_config({{"intermediate_size", 7}});
  expect_refusal(run(), exits(2, "mlp", "shape"));
}

TEST_F(RealRunner, AnAbsentModelIsRefused) {
  expect_refusal(here.assay({"run", "suite.json", "--model", "./no/such/model"}), exits(2, "no/such/model"));
}

TEST_F(RealRunner, DoctorListsEveryKindOfDevice) {
  EXPECT_THAT(here.assay({"doctor"}), exits(0, "cpu", "cuda", "mps"));
}

}  // namespace
}  // namespace assay
