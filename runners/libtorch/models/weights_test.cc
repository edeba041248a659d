#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/loaded_test.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

void expect_refusal(const char* name, const char* patch, const char* tensor, const char* fault) {
  Fixture fixture(name);
  fixture.change_config(patch);
  EXPECT_THAT([&] { Loaded{fixture}; }, throws<InputError>(fixture.path().string(), tensor, fault)) << patch;
}

TEST(Weights, MissingTensorIsNamed) {
  expect_refusal("llama", R"({"num_hidden_layers": 4})", "model.layers.3.input_layernorm.weight", "missing");
  expect_refusal("lfm2", R"({"tie_word_embeddings": false})", "lm_head.weight", "missing");
}

TEST(Weights, MisshapenTensorIsNamedWithBothShapes) {
  expect_refusal("phi3", R"({"num_key_value_heads": 3})", "qkv_proj.weight",
                 "[80, 48], but config.json calls for [96, 48]");
  expect_refusal("llama", R"({"intermediate_size": 97})", "gate_proj.weight",
                 "[96, 48], but config.json calls for [97, 48]");
}

TEST(Weights, TensorThatTheConfigLeavesOutIsNotIgnored) {
  expect_refusal("llama", R"({"mlp_bias": false})", "mlp.down_proj.bias", "unexpected");
  expect_refusal("llama", R"({"num_hidden_layers": 2})", "model.layers.2.", "unexpected");
  expect_refusal("llama", R"({"tie_word_embeddings": true})", "lm_head.weight", "ties them");
  expect_refusal("gemma3_vision_hub", R"({"text_config": {"num_hidden_layers": 5}})",
                 "language_model.model.layers.5.", "unexpected");
}

TEST(Weights, IntegerTensorIsRefused) {
  const Fixture fixture("lfm2");
  const fs::path file = fixture.path() / "model.safetensors";
  write_file_atomically(file, replace_all(read_file(file), R"("BF16")", R"("I16" )"));
  EXPECT_THAT([&] { Loaded{fixture}; }, throws<InputError>("model.embed_tokens.weight", "I16"));
}

TEST(Weights, TiedOneMayBeStoredUnderTheHeadsName) {
  const Fixture fixture("lfm2");
  const fs::path file = fixture.path() / "model.safetensors";
  write_file_atomically(
      file, replace_all(read_file(file), R"("model.embed_tokens.weight")", R"("lm_head.weight"           )"));
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  EXPECT_EQ(Loaded(fixture).generate({expected.prompt}).tokens, expected.tokens);
}

TEST(Weights, NotANumberFailsTheChecksAndEveryMethod) {
  const Fixture fixture("lfm2");
  const fs::path file = fixture.path() / "model.safetensors";
  std::string bytes = read_file(file);
  write_file_atomically(file, bytes.replace(bytes.size() - 2, 2, "\xFF\xFF"));
  Loaded model(fixture);
  const DeviceCheck finite = model.check().checks.front();
  EXPECT_EQ(finite.name, "logits are finite");
  EXPECT_FALSE(finite.passed);
  EXPECT_FALSE(finite.deviation.has_value());
  EXPECT_THAT([&] { model.generate({{1}}); }, throws<EnvironmentError>("not finite"));
  EXPECT_THAT([&] { model.score("constrained", {{1}}, {{{}, {2}}}); },
              throws<EnvironmentError>("not finite"));
}

}  // namespace
}  // namespace assay::libtorch
