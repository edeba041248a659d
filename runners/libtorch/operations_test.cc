// The optional operations, and media on their way through the others.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/loaded_test.h"
#include "runners/libtorch/models/architecture.h"
#include "runners/libtorch/runner.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

using testing::ElementsAre;
using testing::Not;

TokenIds tokens_of(const std::vector<TraceStep>& steps) {
  TokenIds tokens;
  for (const TraceStep& step : steps) tokens.push_back(step.best.at(0).token);
  return tokens;
}

class Trace : public testing::TestWithParam<std::string> {
 protected:
  const Fixture fixture_{GetParam()};
  const ExpectedCase& expected_ = fixture_.with_prompt_of(23);
  Loaded model_{fixture_};
};

TEST_P(Trace, TokensAndLogitsAreThoseOfTransformers) {
  const std::vector<TraceStep> steps = model_.trace({expected_.prompt}, 12, 1'000'000);
  EXPECT_EQ(tokens_of(steps), expected_.tokens);
  const std::vector<TokenLogit>& all = steps.at(0).best;
  ASSERT_EQ(std::ssize(all), model_.reply.vocabulary_size);
  EXPECT_TRUE(std::ranges::is_sorted(all.rbegin(), all.rend(), {}, &TokenLogit::logit));

  double total = 0;
  for (const TokenLogit& entry : all) total += std::exp(entry.logit);
  const TokenId scored = fixture_.candidates()[7].value.at(0);
  EXPECT_NEAR(std::ranges::find(all, scored, &TokenLogit::token)->logit - std::log(total),
              expected_.scores[7], kTolerance);
}

// This holds only if each layer's fingerprint has every row, at its own position.
TEST_P(Trace, FingerprintOfALongerPromptIsThatOfItsTwoParts) {
  const std::vector<TraceStep> parts = model_.trace({expected_.prompt}, 2, 1);
  TokenIds longer = expected_.prompt;
  longer.push_back(expected_.tokens[0]);
  const TraceStep whole = model_.trace({longer}, 1, 1).at(0);
  ASSERT_EQ(whole.layers.size(), read_architecture(fixture_.path()).layers.size() + 1);
  for (std::size_t depth = 0; depth < whole.layers.size(); ++depth) {
    const Fingerprint& first = parts[0].layers.at(depth);
    const Fingerprint& second = parts[1].layers.at(depth);
    Fingerprint joined = {((23 * first[0]) + second[0]) / 24};
    for (std::size_t index = 1; index <= kProjections; ++index) {
      joined.push_back(((std::sqrt(23) * first[index]) + second[index]) / std::sqrt(24));
    }
    EXPECT_THAT(whole.layers[depth], near(joined, 1e-4)) << depth;
  }
}

TEST_P(Trace, TokensAreThoseOfGenerateInBfloat16Too) {
  Loaded model(fixture_, {.dtype = "bfloat16"});
  EXPECT_EQ(tokens_of(model.trace({expected_.prompt}, 12, 2)), model.generate({expected_.prompt}).tokens);
}

INSTANTIATE_TEST_SUITE_P(All, Trace, testing::Values("llama", "lfm2", "gemma4", "gemma4_variant"),
                         [](const auto& parameters) { return parameters.param; });

// bfloat16 has so few values that some of a vocabulary's logits are equal.
TEST(Tracing, LowerIdComesFirstOnATie) {
  const Fixture fixture("llama");
  const std::vector<TokenLogit> all =
      Loaded(fixture, {.dtype = "bfloat16", .kernels = "reference"}).trace({{1, 5}}, 1, 384).at(0).best;
  int ties = 0;
  for (std::size_t index = 1; index < all.size(); ++index) {
    if (all[index - 1].logit != all[index].logit) continue;
    EXPECT_LT(all[index - 1].token, all[index].token);
    ++ties;
  }
  EXPECT_GT(ties, 0);
}

TEST(Tracing, MalformedOneIsRefused) {
  Fixture fixture("lfm2");
  fixture.change_config(R"({"max_position_embeddings": 26})");
  Loaded model(fixture);
  EXPECT_THAT([&] { model.trace({{1}}, 0, 1); }, throws<InputError>("steps"));
  EXPECT_THAT([&] { model.trace({{1}}, 1, 0); }, throws<InputError>("best"));
  EXPECT_THAT([&] { model.trace({{384}}, 1, 1); }, throws<InputError>("id 384"));
  EXPECT_THAT([&] { model.trace({{1}}, 26, 1); }, throws<InputError>("27 tokens", "holds 26"));
  EXPECT_THAT(model.trace({{1}}, 25, 1), testing::SizeIs(25));
}

TEST(Tracing, NotANumberIsAnErrorAndNoToken) {
  const Fixture fixture("lfm2");
  const fs::path file = fixture.path() / "model.safetensors";
  std::string bytes = read_file(file);
  write_file_atomically(file, bytes.replace(bytes.size() - 2, 2, "\xFF\xFF"));
  EXPECT_THAT([&] { Loaded(fixture).trace({{1}}, 1, 1); }, throws<EnvironmentError>("not finite"));
}

TEST(Operations, HelloAndLoadSayWhatThereIs) {
  EXPECT_THAT(std::get<HelloReply>(Runner().answer(HelloRequest{})).operations,
              ElementsAre("expand", "trace", "memory"));
  EXPECT_EQ(Loaded(Fixture("gemma4")).reply.media, (MediaSupport{{"image", "audio", "video"}, 16'000}));
  EXPECT_EQ(Loaded(Fixture("gemma4_variant")).reply.media, MediaSupport{});
  EXPECT_THAT(Loaded(Fixture("llama")).expand({{1, 2, 3}}), ElementsAre(1, 2, 3));
}

TEST(MediaPrompt, MethodsAgreeWithAndWithoutThePrefixCache) {
  const Fixture fixture("gemma4");
  const Prompt prompt = prompt_with_media();
  Loaded plain(fixture);
  const std::vector<double> scores = plain.score("forked", prompt, fixture.candidates());
  const TokenIds tokens = tokens_of(plain.trace(prompt, 12, 1));
  for (const bool prefix_cache : {false, true}) {
    Loaded model(fixture, {.prefix_cache = prefix_cache});
    for (const char* method : {"constrained", "forked"}) {
      EXPECT_THAT(model.score(method, prompt, fixture.candidates()), near(scores));
      EXPECT_EQ(model.generate(prompt).tokens, tokens);
    }
  }
}

TEST(MediaPrompt, PrefixCacheDoesNotCarryOnesMediaIntoTheNext) {
  const Fixture fixture("gemma4");
  Loaded model(fixture, {.prefix_cache = true});
  const std::vector<double> scores = model.score("constrained", prompt_with_media(), fixture.candidates());
  for (std::size_t index = 0; index < 3; ++index) {
    Prompt blanked = prompt_with_media();
    std::ranges::fill(blanked.media[index].pixels, 0);
    std::ranges::fill(blanked.media[index].samples, 0);
    EXPECT_THAT(model.score("constrained", blanked, fixture.candidates()), Not(near(scores))) << index;
  }
}

TEST(MediaPrompt, ContextIsCheckedOnTheExpandedPrompt) {
  Fixture fixture("gemma4");
  const Prompt prompt = prompt_with_media();
  const std::size_t length = Loaded(fixture).expand(prompt).size();
  const auto load_with_context = [&](std::size_t context) {
    fixture.change_config(fmt::format(R"({{"text_config": {{"max_position_embeddings": {}}}}})", context));
    return Loaded(fixture);
  };
  EXPECT_THAT([&] { load_with_context(length - 1).generate(prompt); },
              throws<InputError>(fmt::format("{} tokens with its media", length)));
  EXPECT_THAT([&] { load_with_context(length + 1).score("forked", prompt, {{{1}, {2}}}); },
              throws<InputError>(fmt::format("{} tokens", length + 2)));
  EXPECT_THAT(load_with_context(length + 2).generate(prompt).tokens, testing::SizeIs(2));
}

TEST(MediaPrompt, PlaceholderAfterThePromptIsEmbeddedAsPadding) {
  const std::vector<double> scores =
      Loaded(Fixture("gemma4"))
          .score("constrained", {{1, 5}}, {{{0}, {9}}, {{386}, {9}}, {{389}, {9}}, {{390}, {9}}});
  EXPECT_THAT(scores, near(std::vector<double>(4, scores[0]), 1e-5));
}

}  // namespace
}  // namespace assay::libtorch
