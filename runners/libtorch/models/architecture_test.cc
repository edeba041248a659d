#include "runners/libtorch/models/architecture.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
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

void expect_config_refused(const char* name, const char* patch, const char* words) {
  EXPECT_THAT([&] { read_changed(name, patch); }, throws<InputError>("config.json", words)) << patch;
}

TEST(Config, UnknownArchitectureIsRefused) {
  expect_config_refused(
      "llama", R"({"model_type": "mamba"})",
      R"("mamba", and this runner implements gemma3, gemma3_text, gemma4_unified, gemma4_unified_text, )"
      "lfm2, llama, qwen3");
  expect_config_refused("llama", R"({"architectures": ["LlamaForSequenceClassification"]})", "architectures");
  expect_config_refused("llama", R"({"auto_map": {"AutoModelForCausalLM": "own.Model"}})", "auto_map");
}

TEST(Config, SettingThatWouldChangeTheNumbersIsNotIgnored) {
  expect_config_refused("llama", R"({"rope_parameters": {"rope_type": "yarn"}})", "yarn");
  expect_config_refused("llama", R"({"rope_parameters": {"partial_rotary_factor": 0.5}})",
                        "partial_rotary_factor");
  expect_config_refused("llama", R"({"rope_parameters": {"full_attention": {"rope_theta": 5}}})",
                        "rope_parameters");
  expect_config_refused("llama_linear", R"({"rope_scaling": {"type": "dynamic"}})", "dynamic");
  expect_config_refused("llama", R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor");
  expect_config_refused("llama", R"({"rope_interleaved": true})", "rope_interleaved");
  expect_config_refused("llama", R"({"hidden_act": "gelu"})", "gelu");
  expect_config_refused("llama", R"({"sliding_window": 512})", "sliding_window");
  expect_config_refused("llama", R"({"is_causal": false})", "is_causal");
  expect_config_refused("lfm2", R"({"quantization_config": {"bits": 4}})", "quantization_config");
  expect_config_refused("lfm2", R"({"layer_types": ["conv", "conv", "conv", "conv", "mamba"]})",
                        "layer_types");
}

TEST(Config, GemmaSettingThatIsNotImplementedIsNotIgnored) {
  for (const std::string setting :
       {R"("attn_logit_softcapping": 50)", R"("final_logit_softcapping": 30)",
        R"("use_bidirectional_attention": true)", R"("hidden_activation": "gelu")",
        R"("partial_rotary_factor": 0.5)", R"("rope_scaling": {"rope_type": "yarn"})",
        R"("rope_parameters": {"rope_theta": 5})", R"("layer_types": ["conv"])"}) {
    const std::string key = setting.substr(1, setting.find('"', 1) - 1);
    expect_config_refused("gemma3", ("{" + setting + "}").c_str(), key.c_str());
    expect_config_refused("gemma3_vision", (R"({"text_config": {)" + setting + "}}").c_str(), key.c_str());
  }
  expect_config_refused("gemma3_vision", R"({"text_config": null})", "text_config");
  expect_config_refused("gemma3_vision", R"({"text_config": {"model_type": "llama"}})", "model_type");
}

TEST(Config, Gemma4SettingThatIsNotImplementedIsNotIgnored) {
  for (const std::string setting :
       {R"("use_bidirectional_attention": "all")", R"("hidden_activation": "gelu")", R"("is_causal": false)",
        R"("rope_parameters": {"full_attention": {"rope_type": "default"}})",
        R"("rope_parameters": {"sliding_attention": null})", R"("rope_scaling": {"rope_type": "yarn"})",
        R"("per_layer_config": {"0": {"intermediate_size": 8}})",
        R"("per_layer_config": {"0": {"head_dim": 8}})", R"("num_kv_shared_layers": 4)",
        R"("final_logit_softcapping": 0)"}) {
    const std::string key = setting.substr(1, setting.find('"', 1) - 1);
    expect_config_refused("gemma4_variant", ("{" + setting + "}").c_str(), key.c_str());
    expect_config_refused("gemma4", (R"({"text_config": {)" + setting + "}}").c_str(), key.c_str());
  }
  expect_config_refused("llama", R"({"per_layer_config": {"0": {"head_dim": 8}}})", "per_layer_config");
}

TEST(Config, Gemma4LayerNumbersMayBePaddedWithZeros) {
  const Architecture model = read_changed("gemma4_variant", R"({"per_layer_config":
      {"2": null, "4": null, "02": {"head_dim": 6}, "04": {"head_dim": 6}}})");
  EXPECT_EQ(model.heads_of(model.layers[2]), (HeadShape{4, 2, 6}));
  EXPECT_EQ(model.heads_of(model.layers[3]), (HeadShape{4, 2, 16}));
}

TEST(Config, SlidingLayerWithNoWindowIsRefused) {
  expect_config_refused("qwen3_sliding", R"({"use_sliding_window": false})", "use_sliding_window");
  expect_config_refused("gemma3", R"({"sliding_window": 0})", "sliding_window");
}

TEST(Config, Qwen3WindowIsOffWhenUnusedOrNullButNotWhenAbsent) {
  EXPECT_FALSE(read_changed("qwen3_sliding_hub", R"({"use_sliding_window": false})").layers[2].slides);
  EXPECT_FALSE(
      read_changed("qwen3_hub", R"({"use_sliding_window": true, "max_window_layers": 0})").layers[2].slides);
  const Architecture absent = read_changed("qwen3_sliding_hub", R"({"sliding_window": null})");
  EXPECT_EQ(absent.window.value_or(SlidingWindow{}).length, 4096);
}

TEST(Config, SizesThatLargerGemmasLeaveOutHaveTheirDefaults) {
  const Architecture model = read_changed("gemma3_vision_hub", R"({"text_config":
      {"vocab_size": null, "head_dim": null, "query_pre_attn_scalar": null}})");
  EXPECT_EQ(model.vocabulary_size, 262'208);
  EXPECT_EQ(model.heads.width, 256);
  EXPECT_EQ(model.score_scale, 0.0625);
}

TEST(Config, ImpossibleSizeIsRefused) {
  expect_config_refused("llama", R"({"hidden_size": null})", "hidden_size");
  expect_config_refused("llama", R"({"num_attention_heads": 0})", "num_attention_heads");
  expect_config_refused("llama", R"({"num_key_value_heads": 3})", "multiple");
  expect_config_refused("llama", R"({"head_dim": 15})", "even");
  expect_config_refused("llama", R"({"num_hidden_layers": 1000000000})", "num_hidden_layers");
  expect_config_refused("llama", R"({"rope_parameters": {"factor": 0}})", "factor");
  expect_config_refused("lfm2", R"({"layer_types": ["conv"]})", "5 types");
  expect_config_refused("lfm2_hub", R"({"full_attn_idxs": [5]})", "full_attn_idxs");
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
