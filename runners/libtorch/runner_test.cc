#include "runners/libtorch/runner.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/protocol/tolerance.h"
#include "harness/provenance/inventory.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/loaded_test.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

using testing::Combine;
using testing::IsEmpty;
using testing::Values;

const auto kJoinedName = [](const auto& parameters) {
  return std::apply([](const auto&... parts) { return fmt::format("{}_{}_{}", parts...); }, parameters.param);
};

class AgainstTransformers : public testing::TestWithParam<std::tuple<std::string, std::string, std::string>> {
};

TEST_P(AgainstTransformers, TokensAndScoresAgree) {
  const auto& [name, attention, kernels] = GetParam();
  const Fixture fixture(name);
  for (const std::string& device : usable_devices()) {
    SCOPED_TRACE(device);
    Loaded model(fixture, {.device = device, .dtype = "float32", .attention = attention, .kernels = kernels});
    for (const auto& [prompt, tokens, scores] : fixture.cases()) {
      SCOPED_TRACE(counted(prompt.size(), "token"));
      EXPECT_EQ(model.generate({prompt}).tokens, tokens);
      EXPECT_THAT(model.score("constrained", {prompt}, fixture.candidates()), near(scores));
      EXPECT_THAT(model.score("forked", {prompt}, fixture.candidates()), near(scores));
    }
    for (const DeviceCheck& check : model.check().checks) EXPECT_TRUE(check.passed) << check.name;
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, AgainstTransformers,
    Combine(Values("llama", "llama_hub", "llama_linear", "lfm2", "lfm2_hub", "lfm2_biased", "qwen3",
                   "qwen3_hub", "qwen3_sliding", "qwen3_sliding_hub", "gemma3", "gemma3_hub", "gemma3_wide",
                   "gemma3_vision", "gemma3_vision_hub", "gemma4", "gemma4_variant", "gemma4_variant_hub",
                   "qwen2", "qwen2_hub", "qwen2_sliding_hub", "mistral", "mistral_hub", "mistral_sliding_hub",
                   "smollm3", "smollm3_hub", "smollm3_sliding_hub", "phi3", "phi3_hub", "phi3_longrope",
                   "phi3_longrope_hub", "phi3_su_hub", "granite", "granite_hub"),
            Values("eager", "sdpa"), Values("tuned", "reference")),
    kJoinedName);

class HalfPrecision : public AgainstTransformers {};

TEST_P(HalfPrecision, ScoresStayWithinTheTypesToleranceOfFloat32) {
  const auto& [name, dtype, kernels] = GetParam();
  const Fixture fixture(name);
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  for (const std::string& device : usable_devices()) {
    SCOPED_TRACE(device);
    for (const char* attention : {"eager", "sdpa"}) {
      Loaded model(fixture, {.device = device, .dtype = dtype, .attention = attention, .kernels = kernels});
      for (const DeviceCheck& check : model.check().checks) EXPECT_TRUE(check.passed) << check.name;
      const std::vector<double> scores = model.score("constrained", {expected.prompt}, fixture.candidates());
      EXPECT_THAT(scores, near(expected.scores, score_tolerance(dtype).value_or(0)));
      EXPECT_THAT(scores, testing::Not(near(expected.scores, 1e-4))) << "this ran in float32";
      EXPECT_EQ(model.reply.execution.kernels, device == "mps" ? "reference" : kernels);
      EXPECT_EQ(model.reply.details.at("matrix_kernels").starts_with("Highway"),
                device == "cpu" && kernels == "tuned");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, HalfPrecision,
                         Combine(Values("llama", "lfm2", "qwen3", "gemma3", "gemma4", "gemma4_variant",
                                        "qwen2", "mistral", "smollm3", "phi3", "phi3_longrope", "granite"),
                                 Values("bfloat16", "float16"), Values("tuned", "reference")),
                         kJoinedName);

class Int8 : public testing::TestWithParam<std::string> {};

TEST_P(Int8, TheKernelsAgreeWithAtenOnTheRoundedWeights) {
  const Fixture fixture(GetParam());
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  Loaded tuned(fixture, {.quantize = "int8"});
  Loaded oracle(fixture, {.kernels = "reference", .quantize = "int8"});
  const std::vector<double> scores = oracle.score("constrained", {expected.prompt}, fixture.candidates());
  EXPECT_THAT(scores, testing::Not(near(expected.scores))) << "nothing was quantised";
  EXPECT_THAT(tuned.score("constrained", {expected.prompt}, fixture.candidates()),
              near(scores, kInt8Tolerance));
  EXPECT_EQ(tuned.generate({expected.prompt}).tokens, oracle.generate({expected.prompt}).tokens);
  for (const DeviceCheck& check : tuned.check().checks) EXPECT_TRUE(check.passed) << check.name;
  EXPECT_EQ(tuned.reply.details.at("weight_storage"), "int8");
}

INSTANTIATE_TEST_SUITE_P(All, Int8,
                         Values("llama", "lfm2", "qwen3", "gemma3", "gemma4", "gemma4_variant", "qwen2",
                                "mistral", "smollm3", "phi3", "phi3_longrope", "granite"),
                         [](const auto& each) { return each.param; });

class KnownFault : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  const Fixture fixture_{std::get<0>(GetParam())};
  const std::string method_ = std::get<1>(GetParam());
};

TEST_P(KnownFault, CandidateScoresTheSameAloneAndInAnotherOrder) {
  for (const std::string& device : usable_devices()) {
    SCOPED_TRACE(device);
    Loaded model(fixture_, {.device = device, .dtype = "float32"});
    const ExpectedCase& expected = fixture_.with_prompt_of(23);
    const std::vector<Candidate>& candidates = fixture_.candidates();
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      EXPECT_THAT(model.score(method_, {expected.prompt}, {candidates[index]}),
                  near({expected.scores[index]}));
    }
    EXPECT_THAT(model.score(method_, {expected.prompt}, {candidates.rbegin(), candidates.rend()}),
                near({expected.scores.rbegin(), expected.scores.rend()}));
  }
}

TEST_P(KnownFault, ColdAndWarmPrefixCacheAgreeAt255To257Tokens) {
  for (const std::string& device : usable_devices()) {
    SCOPED_TRACE(device);
    Loaded model(fixture_, {.device = device, .dtype = "float32", .prefix_cache = true});
    for (const std::size_t length : {255, 256, 257}) {
      const ExpectedCase& expected = fixture_.with_prompt_of(length);
      for (const std::size_t prefix : {std::size_t{0}, std::size_t{1}, std::size_t{128}, length - 1}) {
        const Prompt prompt{expected.prompt, prefix};
        const std::vector<double> cold = model.score(method_, prompt, fixture_.candidates());
        EXPECT_THAT(cold, near(expected.scores));
        EXPECT_EQ(model.generate(prompt).tokens, expected.tokens);
        EXPECT_EQ(model.score(method_, prompt, fixture_.candidates()), cold);
      }
    }
  }
}

TEST_P(KnownFault, PrefixCacheDoesNotCarryOneContextIntoTheNext) {
  Loaded model(fixture_, {.prefix_cache = true});
  const ExpectedCase& expected = fixture_.with_prompt_of(23);
  Prompt other{expected.prompt, 10};
  other.ids[10] ^= 1;
  EXPECT_THAT(model.score(method_, other, fixture_.candidates()), testing::Not(near(expected.scores)));
  EXPECT_THAT(model.score(method_, {expected.prompt, 10}, fixture_.candidates()), near(expected.scores));
}

TEST_P(KnownFault, OptionThatStartsAnotherIsScoredToItsOwnEnd) {
  const Candidate& longer = fixture_.candidates()[2];
  const Candidate& shorter = fixture_.candidates()[3];
  ASSERT_EQ(shorter.value, TokenIds(longer.value.begin(), longer.value.end() - 1));
  const ExpectedCase& expected = fixture_.with_prompt_of(23);
  EXPECT_THAT(Loaded(fixture_).score(method_, {expected.prompt}, {shorter, longer}),
              near({expected.scores[3], expected.scores[2]}));
}

INSTANTIATE_TEST_SUITE_P(All, KnownFault,
                         Combine(Values("llama", "lfm2", "qwen3", "qwen3_sliding", "gemma3", "gemma4",
                                        "gemma4_variant", "qwen2", "mistral", "smollm3", "phi3",
                                        "phi3_longrope", "granite"),
                                 Values("constrained", "forked")),
                         [](const auto& parameters) {
                           return std::get<0>(parameters.param) + "_" + std::get<1>(parameters.param);
                         });

TEST(Fixtures, EveryQuarterOfThePromptChangesTheTokens) {
  for (const char* name : {"llama", "lfm2", "qwen3", "qwen3_sliding", "gemma3", "qwen2", "mistral", "smollm3",
                           "phi3_longrope", "granite"}) {
    const Fixture fixture(name);
    Loaded model(fixture);
    const ExpectedCase& expected = fixture.with_prompt_of(256);
    for (std::size_t start = 0; start < 256; start += 64) {
      TokenIds changed = expected.prompt;
      for (std::size_t index = start; index < start + 64; ++index)
        changed[index] = (changed[index] + 1) % 384;
      EXPECT_NE(model.generate({changed}).tokens, expected.tokens) << name << " from " << start;
    }
  }
}

TEST(Fixtures, WindowThatIsOffByOneOrAbsentChangesTheScores) {
  for (const auto& [name, window] : {std::pair{"qwen3_sliding", 6},
                                     {"gemma3", 5},
                                     {"gemma3_wide", 512},
                                     {"gemma4_variant", 5},
                                     {"qwen2_sliding_hub", 6},
                                     {"mistral_sliding_hub", 6},
                                     {"smollm3_sliding_hub", 6},
                                     {"phi3", 7}}) {
    for (const int wrong : {window - 1, window + 1, 8192}) {
      Fixture fixture(name);
      fixture.change_config(fmt::format(R"({{"sliding_window": {}}})", wrong));
      const ExpectedCase& expected = fixture.cases().back();
      EXPECT_THAT(Loaded(fixture).score("constrained", {expected.prompt}, fixture.candidates()),
                  testing::Not(near(expected.scores)))
          << name << " with " << wrong;
    }
  }
}

TEST(Fixtures, SettingThatIsIgnoredChangesTheScores) {
  for (const auto& [name, patch] : {std::pair{"qwen2_hub", R"({"use_sliding_window": true})"},
                                    {"smollm3", R"({"no_rope_layers": [1, 1, 1]})"},
                                    {"smollm3", R"({"no_rope_layers": null})"},
                                    {"smollm3_sliding_hub", R"({"no_rope_layer_interval": null})"},
                                    {"phi3_hub", R"({"partial_rotary_factor": 0.75})"},
                                    {"phi3_longrope", R"({"rope_parameters": {"short_factor": [1, 1, 1]}})"},
                                    {"phi3_longrope", R"({"rope_parameters": {"factor": 1}})"},
                                    {"phi3_su_hub", R"({"rope_scaling": {"attention_factor": null}})"},
                                    {"granite", R"({"embedding_multiplier": null})"},
                                    {"granite", R"({"attention_multiplier": null})"},
                                    {"granite", R"({"residual_multiplier": null})"},
                                    {"granite", R"({"logits_scaling": null})"}}) {
    Fixture fixture(name);
    fixture.change_config(patch);
    const ExpectedCase& expected = fixture.cases().back();
    EXPECT_THAT(Loaded(fixture).score("constrained", {expected.prompt}, fixture.candidates()),
                testing::Not(near(expected.scores)))
        << name << " with " << patch;
  }
}

// The siblings put more rows between a candidate and the prompt than a window or a kernel's tile of keys
// holds.
TEST(Window, RowsOfOtherBranchesDoNotPushThePromptOutOfIt) {
  for (const std::string& device : usable_devices()) {
    SCOPED_TRACE(device);
    for (const char* name :
         {"qwen3_sliding", "gemma3", "gemma3_wide", "gemma4_variant", "mistral_sliding_hub", "phi3"}) {
      const Fixture fixture(name);
      std::vector<Candidate> candidates = fixture.candidates();
      for (TokenId token = 0; token < 300; ++token) candidates.push_back({{3, token, 4, 5, 6, 7, 8}, {9}});
      const ExpectedCase& expected = fixture.cases().back();
      Loaded model(fixture,
                   {.device = device, .dtype = "float32", .attention = "sdpa", .prefix_cache = true});
      const Prompt prompt{expected.prompt, expected.prompt.size() - 2};
      std::vector<double> scores = model.score("constrained", prompt, candidates);
      EXPECT_THAT(scores, near(model.score("forked", prompt, candidates))) << name;
      scores.resize(expected.scores.size());
      EXPECT_THAT(scores, near(expected.scores)) << name;
    }
  }
}

TEST(Generate, StopsAtTheFirstEndToken) {
  const Fixture fixture("llama");
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  const TokenIds ends = {expected.tokens[4], expected.tokens[3]};
  const auto first_end = std::ranges::find_first_of(expected.tokens, ends);
  const GenerateReply reply = Loaded(fixture).generate({expected.prompt}, 12, ends);
  EXPECT_EQ(reply.tokens, TokenIds(expected.tokens.begin(), first_end + 1));
  EXPECT_EQ(reply.finish_reason, "stop");
}

TEST(Generate, EndTokenAtTheLimitIsAStop) {
  const Fixture fixture("llama");
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  Loaded model(fixture);
  EXPECT_EQ(model.generate({expected.prompt}, 1, {expected.tokens[0]}).finish_reason, "stop");
  EXPECT_EQ(model.generate({expected.prompt}, 1).finish_reason, "length");
}

TEST(Context, GenerationFinishesWithLengthAtItsEnd) {
  Fixture fixture("lfm2");
  fixture.change_config(R"({"max_position_embeddings": 26})");
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  Loaded model(fixture);
  const GenerateReply reply = model.generate({expected.prompt}, 1'000'000'000);
  EXPECT_EQ(reply.tokens, TokenIds(expected.tokens.begin(), expected.tokens.begin() + 3));
  EXPECT_EQ(reply.finish_reason, "length");
  EXPECT_THAT(model.generate({TokenIds(26, 5)}).tokens, IsEmpty());
}

TEST(Context, LongerInputIsRefusedWithBothLengths) {
  Fixture fixture("lfm2");
  fixture.change_config(R"({"max_position_embeddings": 26})");
  Loaded model(fixture);
  EXPECT_THAT([&] { model.generate({TokenIds(27, 5)}); }, throws<InputError>("27 tokens", "holds 26"));
  EXPECT_THAT(model.score("forked", {TokenIds(24, 5)}, {{{1}, {2}}}), testing::SizeIs(1));
  EXPECT_THAT([&] { model.score("forked", {TokenIds(25, 5)}, {{{1}, {2}}}); },
              throws<InputError>("27 tokens", "holds 26"));
}

TEST(Context, EndsWhereLongropeWouldChangeItsFactors) {
  const Fixture fixture("phi3_longrope");
  Loaded model(fixture);
  EXPECT_EQ(model.reply.context_length, 320);
  const ExpectedCase& expected = fixture.with_prompt_of(308);
  EXPECT_EQ(model.generate({expected.prompt}, 100).tokens, expected.tokens);
  EXPECT_THAT([&] { model.generate({TokenIds(321, 5)}); }, throws<InputError>("321 tokens", "holds 320"));
}

TEST(Request, MalformedOneIsRefusedAndTheRunnerGoesOn) {
  const Fixture fixture("llama");
  Loaded model(fixture);
  EXPECT_THAT([&] { model.generate({{1, 384}}); }, throws<InputError>("id 384", "384 tokens"));
  EXPECT_THAT([&] { model.generate({{-1}}); }, throws<InputError>("id -1"));
  EXPECT_THAT([&] { model.generate({}); }, throws<InputError>("empty"));
  EXPECT_THAT([&] { model.generate({{1, 2}, 2}); }, throws<InputError>("prefix_length"));
  EXPECT_THAT([&] { model.generate({{1}}, 0); }, throws<InputError>("max_new_tokens"));
  EXPECT_THAT([&] { model.score("forked", {{1}}, {{{}, {999}}}); }, throws<InputError>("id 999"));
  EXPECT_THAT([&] { model.score("forked", {{1}}, {{{3}, {}}}); }, throws<InputError>("no value tokens"));
  EXPECT_THAT([&] { model.score("grammar", {{1}}, {}); }, throws<InputError>("grammar"));
  EXPECT_THAT([&] { model.score("search", {{1}}, {{{3}, {4}}}); },
              throws<InputError>("\"fields\"", "1 candidate"));
  EXPECT_THAT(model.score("search", {{1}}, {}), IsEmpty());
  EXPECT_THAT(model.score("constrained", {{1}}, {}), IsEmpty());
  EXPECT_THAT(model.score("forked", {{1}}, {}), IsEmpty());
  EXPECT_THAT([] { Runner().answer(CheckRequest{}); }, throws<InputError>("no model"));
}

TEST(Load, ReportsTheChoicesThatItMade) {
  const Fixture fixture("llama");
  const auto reply =
      std::get<LoadReply>(Runner().answer(LoadRequest{fixture.path().string(), {.device = "cpu"}}));
  EXPECT_EQ(reply.execution,
            (Execution{.device = "cpu", .dtype = "float32", .threads = detect_hardware().usable_cores}));
  EXPECT_EQ(reply.architecture, "llama");
  EXPECT_EQ(reply.context_length, 8192);
  EXPECT_EQ(reply.vocabulary_size, 384);
  for (const char* setting : {"tf32", "cudnn_attention", "reduced_precision_sums"}) {
    EXPECT_EQ(reply.details.at(setting), "off") << setting;
  }
  EXPECT_EQ(reply.details.at("checkpoint_dtype"), "BF16");
  EXPECT_TRUE(reply.model_files.contains("model-00002-of-00002.safetensors"));
  EXPECT_EQ(Loaded(fixture, {.kernels = "reference"}).reply.details.at("matrix_kernels"),
            "ATen linear on cpu");
}

TEST(Load, UnknownSettingIsRefused) {
  const Fixture fixture("llama");
  for (const char* device : {"gpu", "meta", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999"}) {
    EXPECT_THAT([&] { Loaded(fixture, {.device = device}); }, throws<InputError>("unknown device", device));
  }
  EXPECT_THAT([&] { Loaded(fixture, {.dtype = "float64"}); }, throws<InputError>("dtype", "float64"));
  EXPECT_THAT([&] { Loaded(fixture, {.attention = "flash"}); }, throws<InputError>("attention", "flash"));
  EXPECT_THAT([&] { Loaded(fixture, {.kernels = "fast"}); }, throws<InputError>("kernels", "fast"));
  EXPECT_THAT([&] { Loaded(fixture, {.quantize = "int4"}); }, throws<InputError>("quantize", "int4"));
  EXPECT_THAT([&] { Loaded(fixture, {.dtype = "float16", .quantize = "int8"}); },
              throws<InputError>("int8", "float16"));
}

}  // namespace
}  // namespace assay::libtorch
