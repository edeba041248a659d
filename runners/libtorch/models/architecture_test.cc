#include "runners/libtorch/models/architecture.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <variant>

#include "harness/base/errors.h"
#include "runners/libtorch/fixtures_test.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

Architecture read_changed(const char* name, const char* patch) {
  Fixture fixture(name);
  fixture.change_config(patch);
  return read_architecture(fixture.path());
}

void expect_refusal(const char* name, const char* patch, const char* words) {
  EXPECT_THAT([&] { read_changed(name, patch); }, throws<InputError>("config.json", words)) << patch;
}

TEST(Config, UnknownArchitectureIsRefused) {
  expect_refusal("llama", R"({"model_type": "mamba"})", R"("mamba", and this runner implements lfm2, llama)");
  expect_refusal("llama", R"({"architectures": ["LlamaForSequenceClassification"]})", "architectures");
  expect_refusal("llama", R"({"auto_map": {"AutoModelForCausalLM": "own.Model"}})", "auto_map");
}

TEST(Config, SettingThatWouldChangeTheNumbersIsNotIgnored) {
  expect_refusal("llama", R"({"rope_parameters": {"rope_type": "yarn"}})", "yarn");
  expect_refusal("llama", R"({"rope_parameters": {"partial_rotary_factor": 0.5}})", "partial_rotary_factor");
  expect_refusal("llama", R"({"rope_parameters": {"full_attention": {"rope_theta": 5}}})", "rope_parameters");
  expect_refusal("llama_linear", R"({"rope_scaling": {"type": "dynamic"}})", "dynamic");
  expect_refusal("llama", R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor");
  expect_refusal("llama", R"({"rope_interleaved": true})", "rope_interleaved");
  expect_refusal("llama", R"({"hidden_act": "gelu"})", "gelu");
  expect_refusal("llama", R"({"sliding_window": 512})", "sliding_window");
  expect_refusal("llama", R"({"is_causal": false})", "is_causal");
  expect_refusal("lfm2", R"({"quantization_config": {"bits": 4}})", "quantization_config");
  expect_refusal("lfm2", R"({"layer_types": ["conv", "conv", "conv", "conv", "mamba"]})", "layer_types");
}

TEST(Config, ImpossibleSizeIsRefused) {
  expect_refusal("llama", R"({"hidden_size": null})", "hidden_size");
  expect_refusal("llama", R"({"num_attention_heads": 0})", "num_attention_heads");
  expect_refusal("llama", R"({"num_key_value_heads": 3})", "multiple");
  expect_refusal("llama", R"({"head_dim": 15})", "even");
  expect_refusal("llama", R"({"num_hidden_layers": 1000000000})", "num_hidden_layers");
  expect_refusal("llama", R"({"rope_parameters": {"factor": 0}})", "factor");
  expect_refusal("lfm2", R"({"layer_types": ["conv"]})", "5 types");
  expect_refusal("lfm2_hub", R"({"full_attn_idxs": [5]})", "full_attn_idxs");
}

TEST(Config, HarmlessSettingsAreAccepted) {
  const char* patch = R"({"partial_rotary_factor": 1.0, "pretraining_tp": 2, "attention_dropout": 0.1,
                          "rope_scaling": {}, "made_by": "someone"})";
  EXPECT_EQ(read_changed("llama", patch).rope.slowdown, 8);
}

TEST(Config, HubSpellingOfLfm2WinsOverTheOther) {
  const Architecture model = read_changed("lfm2_hub", R"({"block_ff_dim": 6656, "intermediate_size": 1,
      "block_multiple_of": 256, "tie_word_embeddings": false})");
  EXPECT_EQ(model.layers[0].feed_forward.width, 4608);
  EXPECT_TRUE(model.tied_head);
  EXPECT_TRUE(std::holds_alternative<ConvolutionSpec>(model.layers[0].mixer));
  EXPECT_TRUE(std::holds_alternative<AttentionSpec>(model.layers[1].mixer));
}

}  // namespace
}  // namespace assay::libtorch
