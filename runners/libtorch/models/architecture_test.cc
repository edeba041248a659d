#include "runners/libtorch/models/architecture.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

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
      "granite, lfm2, llama, mistral, phi3, qwen2, qwen3, smollm3");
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
  expect_config_refused("lfm2", R"({"layer_types": ["conv", "conv", "conv", "conv", "mamba"]})",
                        "layer_types");
}

TEST(Config, QuantisedCheckpointIsRefused) {
  expect_config_refused("lfm2", R"({"quantization_config": {"bits": 4}})", R"("quantization_config" says)");
  expect_config_refused("qwen2", R"({"quantization": {"group_size": 64, "bits": 4}})", "are quantised");
  expect_config_refused("gemma3_vision", R"({"text_config": {"quantization": {"bits": 4}}})",
                        "are quantised");
}

TEST(Config, SettingThatLlamasRelativesLackIsNotIgnored) {
  for (const char* name : {"qwen2_hub", "mistral_hub", "smollm3_hub", "phi3_hub", "granite_hub"}) {
    SCOPED_TRACE(name);
    expect_config_refused(name, R"({"hidden_act": "gelu"})", "hidden_act");
    expect_config_refused(name, R"({"rope_scaling": {"type": "dynamic", "factor": 2}})", "dynamic");
    expect_config_refused(name, R"({"auto_map": {"AutoModelForCausalLM": "own.Model"}})", "auto_map");
  }
  for (const char* name : {"qwen2_hub", "mistral_hub", "smollm3_hub", "granite_hub"}) {
    SCOPED_TRACE(name);
    expect_config_refused(name, R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor");
    expect_config_refused(name, R"({"rope_scaling": {"type": "yarn", "factor": 4}})", "yarn");
    expect_config_refused(name, R"({"rope_scaling": {"type": "longrope"}})", "longrope");
  }
  expect_config_refused("mistral", R"({"layer_types": ["full_attention", "sliding_attention"]})",
                        "layer_types");
  expect_config_refused("granite", R"({"sliding_window": 512})", "sliding_window");
  expect_config_refused("granite", R"({"logits_scaling": 0})", "logits_scaling");
  expect_config_refused("smollm3", R"({"no_rope_layers": [1, 0]})", "no_rope_layers");
  expect_config_refused("smollm3", R"({"no_rope_layers": [1, 0, "1"]})", "no_rope_layers");
  expect_config_refused("smollm3_sliding_hub", R"({"no_rope_layer_interval": 0})", "no_rope_layer_interval");
  for (const char* name : {"qwen2", "smollm3"}) {
    expect_config_refused(name,
                          R"({"layer_types": ["full_attention", "full_attention", "sliding_attention"]})",
                          "use_sliding_window");
  }
}

TEST(Config, Phi3RopeThatDoesNotFitItsHeadsIsRefused) {
  for (const char* patch : {R"({"partial_rotary_factor": 1.5})", R"({"partial_rotary_factor": 0.4})",
                            R"({"partial_rotary_factor": 0.1})"}) {
    expect_config_refused("phi3_hub", patch, "partial_rotary_factor");
  }
  for (const std::string factors : {"null", "2", "[1, 1]", "[1, 1, 0]", R"([1, 1, "1"])"}) {
    expect_config_refused("phi3_longrope_hub",
                          (R"({"rope_scaling": {"short_factor": )" + factors + "}}").c_str(), "short_factor");
  }
  expect_config_refused("phi3_hub", R"({"rope_scaling": {"type": "linear", "factor": 2}})", "linear");
}

TEST(Config, Phi3TakesItsOriginalContextFromTheTopLevelOrTheDefault) {
  EXPECT_EQ(read_changed("phi3_longrope", R"({"original_max_position_embeddings": 100})").context_length,
            100);
  EXPECT_EQ(read_changed("phi3_longrope", R"({"original_max_position_embeddings": null})").context_length,
            4096);
  EXPECT_EQ(read_changed("phi3_longrope_hub", R"({"rope_scaling": {"type": "yarn"}})").context_length, 320);
  EXPECT_EQ(read_changed("phi3", R"({"original_max_position_embeddings": 100})").context_length, 8192);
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

Architecture read_text(const std::string& config) {
  const TempFolder folder;
  folder.write("config.json", config);
  return read_architecture(folder.path());
}

std::int64_t window_of(const Architecture& model) { return model.window.value_or(SlidingWindow{}).length; }

TEST(PublishedConfig, Qwen25HasNoOutputBiasAndLeavesItsWindowUnused) {
  const Architecture model = read_text(R"({"model_type": "qwen2", "architectures": ["Qwen2ForCausalLM"],
      "hidden_size": 896, "intermediate_size": 4864, "max_position_embeddings": 32768, "max_window_layers": 21,
      "num_attention_heads": 14, "num_hidden_layers": 24, "num_key_value_heads": 2, "rope_theta": 1000000.0,
      "sliding_window": 32768, "tie_word_embeddings": true, "use_sliding_window": false})");
  EXPECT_EQ(model.heads, (HeadShape{14, 2, 64}));
  EXPECT_FALSE(model.layers.back().slides);
  EXPECT_TRUE(std::get<AttentionSpec>(model.layers[0].mixer).bias);
  EXPECT_FALSE(std::get<AttentionSpec>(model.layers[0].mixer).output_bias);
}

TEST(PublishedConfig, MistralHasAWindowUnlessItIsNull) {
  const std::string start = R"({"model_type": "mistral", "max_position_embeddings": 32768)";
  EXPECT_EQ(window_of(read_text(start + R"(, "sliding_window": 4096})")), 4096);
  EXPECT_EQ(window_of(read_text(start + "}")), 4096);
  const Architecture nemo =
      read_text(start + R"(, "sliding_window": null, "hidden_size": 5120, "head_dim": 128})");
  EXPECT_FALSE(nemo.window);
  EXPECT_EQ(nemo.heads, (HeadShape{32, 8, 128}));
}

TEST(PublishedConfig, Smollm3LeavesTheRopeOutOfEveryFourthLayer) {
  const Architecture model =
      read_text(R"({"model_type": "smollm3", "rope_scaling": null, "max_window_layers": 28,
      "rope_theta": 5000000.0, "sliding_window": null, "use_sliding_window": false})");
  ASSERT_EQ(model.layers.size(), 36U);
  for (std::size_t index = 0; index < 36; ++index) {
    EXPECT_EQ(std::get<AttentionSpec>(model.layers[index].mixer).rotates, index % 4 != 3) << index;
  }
  EXPECT_TRUE(model.tied_head);
}

TEST(PublishedConfig, PhiRunsWithoutTheCodeThatItNames) {
  const std::string start = R"({"model_type": "phi3", "original_max_position_embeddings": 4096, "auto_map": {
      "AutoConfig": "configuration_phi3.Phi3Config", "AutoModelForCausalLM": "modeling_phi3.Phi3ForCausalLM"}, )";
  EXPECT_EQ(window_of(read_text(start + R"("rope_scaling": null, "sliding_window": 2047})")), 2047);

  const std::string factors = dump_compact(std::vector<double>(48, 1));
  const Architecture phi4_mini =
      read_text(start + R"("max_position_embeddings": 131072, "num_attention_heads": 24,
      "num_key_value_heads": 8, "partial_rotary_factor": 0.75, "sliding_window": 262144,
      "rope_scaling": {"type": "longrope", "short_factor": )" +
                factors + R"(, "long_factor": )" + factors + "}}");
  EXPECT_EQ(phi4_mini.context_length, 4096);
  EXPECT_EQ(phi4_mini.rope.width, 96);
  EXPECT_NEAR(phi4_mini.rope.amplitude, 1.190238, 1e-6);
  EXPECT_FALSE(phi4_mini.window);
}

TEST(Config, GraniteScoresAreUnscaledByDefault) {
  EXPECT_EQ(read_text(R"({"model_type": "granite"})").score_scale, 1);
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
