// The path of a GPU, on a CPU: what a pass launches, and what the fixed shapes compute.
#include <ATen/record_function.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "runners/libtorch/checks/device_checks.h"
#include "runners/libtorch/each_model_test.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/methods/baseline.h"
#include "runners/libtorch/methods/prefix_cache.h"
#include "runners/libtorch/methods/scoring.h"
#include "runners/libtorch/methods/search.h"
#include "runners/libtorch/models/decoder.h"

namespace assay::libtorch {
namespace {

// An operator that assay itself called.
struct OperatorCall {
  std::string name;
  std::string arguments;  // the shapes of its tensors, and all else in full
  bool launches = false;
  bool touches_cpu = false;

  bool operator==(const OperatorCall&) const = default;
};

bool only_makes_a_view(const std::string& name) {
  static const std::set<std::string> kViews = {
      "_reshape_alias", "alias",  "as_strided", "chunk",     "contiguous", "empty",     "expand",
      "flatten",        "narrow", "permute",    "reshape",   "select",     "slice",     "split",
      "squeeze",        "t",      "to",         "transpose", "unflatten",  "unsqueeze", "view"};
  return kViews.contains(name);
}

std::vector<OperatorCall> calls_of(const Work& work) {
  static std::vector<OperatorCall> calls;
  static int depth = 0;
  const auto enter = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    const std::string name = std::string(call.name()).substr(std::string("aten::").size());
    if (depth++ == 0) {
      OperatorCall& own = calls.emplace_back(OperatorCall{name});
      for (const c10::IValue& input : call.inputs()) {
        own.arguments += input.isTensor() ? c10::str(input.toTensor().defined() ? input.toTensor().sizes()
                                                                                : at::IntArrayRef())
                         : input.isScalar() || input.isIntList() ? c10::str(input, ' ')
                                                                 : "";
        own.touches_cpu |= input.isTensor() && input.toTensor().dim() > 0 && input.toTensor().is_cpu();
      }
    }
    // A reshape, for one, may copy.
    calls.back().launches |= !only_makes_a_view(name);
    return nullptr;
  };
  const auto leave = [](const at::RecordFunction& /*call*/, at::ObserverContext* /*context*/) { --depth; };
  const at::CallbackHandle handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(enter, leave).needsInputs(true));
  work();
  at::removeCallback(handle);
  return std::exchange(calls, {});
}

// As on a GPU, with `replay` in place of a graph.
DecoderOptions fixed_options(const std::function<void(const Work&)>& replay = [](const Work& work) {
  work();
}) {
  DecoderOptions options{.fixed_rows = {1, 4, 16, 64}, .fixed_keys = {16, 48, 96, 320}};
  options.capture = [replay](std::span<const Work> works) {
    std::vector<Work> replays;
    for (const Work& work : works) {
      work();
      replays.emplace_back([replay, work] { replay(work); });
    }
    return replays;
  };
  return options;
}

std::vector<std::string> failed_checks(const Decoder& decoder) {
  std::vector<std::string> names;
  for (const DeviceCheck& check : check_device(decoder)) {
    if (!check.passed) names.push_back(check.name);
  }
  return names;
}

class FixedShapes : public EachModel {};

TEST_P(FixedShapes, GiveTheScoresAndTokensOfTransformers) {
  for (const AttentionKernel attention : {AttentionKernel::kEager, AttentionKernel::kSdpa}) {
    int replays = 0;
    DecoderOptions options = fixed_options([&](const Work& work) { ++replays, work(); });
    options.attention = attention;
    const Decoder decoder = Decoder::load(fixture_.path(), options);
    PrefixCache prefixes(1 << 20);
    for (const auto& [prompt, tokens, scores] : fixture_.cases()) {
      SCOPED_TRACE(prompt.size());
      const std::size_t kept = prompt.size() < 30 ? prompt.size() / 2 : prompt.size() - 3;
      const Cache& prefix = prefixes.state_after(decoder, std::span(prompt).first(kept));
      const Pending pending{std::span(prompt).subspan(kept)};
      const std::vector<std::size_t> each_alone(scores.size(), 1);
      replays = 0;
      EXPECT_THAT(score_by_tree(decoder, prefix, pending, fixture_.candidates()).log_likelihoods,
                  near(scores));
      EXPECT_THAT(
          score_by_search(decoder, prefix, pending, fixture_.candidates(), each_alone).log_likelihoods,
          near(scores));
      EXPECT_THAT(score_by_forking(decoder, prefix, pending, fixture_.candidates()).log_likelihoods,
                  near(scores));
      EXPECT_EQ(generate_greedily(decoder, prefix, pending, 12, {}).tokens, tokens);
      EXPECT_TRUE(prompt.size() > 260 || replays >= 3 + 12) << replays;
    }
    EXPECT_THAT(failed_checks(decoder), testing::IsEmpty());
  }
}

// A graph holds the calls of its capture, whatever the text is at a replay.
TEST_P(FixedShapes, MakeTheSameCallsForEveryText) {
  std::vector<std::vector<OperatorCall>> replays;
  const Decoder decoder = Decoder::load(
      fixture_.path(), fixed_options([&](const Work& work) { replays.push_back(calls_of(work)); }));
  generate_greedily(decoder, decoder.empty_cache(0), {expected_.prompt}, 12, {});
  ASSERT_EQ(replays.size(), 12U);
  for (std::size_t step = 2; step < replays.size(); ++step) EXPECT_TRUE(replays[step] == replays[1]) << step;
}

TEST_P(FixedShapes, WhatOneRequestLeftBehindDoesNotReachTheNext) {
  const Decoder decoder = Decoder::load(fixture_.path(), fixed_options());
  const Cache empty = decoder.empty_cache(0);
  {
    const Cache spoiled = decoder.fork(empty, 1);
    for (std::size_t layer = 0; layer < decoder.architecture().layers.size(); ++layer) {
      spoiled.store(layer).slice(2, 0, -1).fill_(std::numeric_limits<float>::quiet_NaN());
    }
  }
  EXPECT_THAT(score_by_tree(decoder, empty, {expected_.prompt}, fixture_.candidates()).log_likelihoods,
              near(expected_.scores));
}

// The meta device has no values, so any read of one throws.
TEST_P(FixedShapes, TheHostNeitherReadsNorSendsWithinAPass) {
  for (const bool is_fixed : {false, true}) {
    DecoderOptions options = is_fixed ? fixed_options() : DecoderOptions();
    options.device = at::kMeta;
    options.attention = AttentionKernel::kEager;
    const Decoder decoder = Decoder::load(fixture_.path(), options);
    ASSERT_EQ(decoder.replayed_shapes().empty(), !is_fixed) << decoder.details()["cuda_graphs"];
    Cache cache = decoder.fork(decoder.empty_cache(0), 24);
    for (const std::size_t rows : {23, 1}) {
      const std::vector<OperatorCall> calls =
          calls_of([&] { decoder.extend({std::span(expected_.prompt).first(rows)}, cache); });
      const auto first = std::ranges::find(calls, "rms_norm", &OperatorCall::name);
      const auto last = std::ranges::find(calls.rbegin(), calls.rend(), "linear", &OperatorCall::name).base();
      ASSERT_LT(first, last);
      EXPECT_TRUE(std::any_of(calls.begin(), first, std::mem_fn(&OperatorCall::touches_cpu)));
      for (auto call = first; call != last; ++call) EXPECT_FALSE(call->touches_cpu) << call->name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, FixedShapes,
                         testing::Values("llama", "lfm2", "qwen3_sliding", "gemma3", "gemma4",
                                         "gemma4_variant", "qwen2", "mistral_sliding_hub", "smollm3", "phi3",
                                         "phi3_longrope", "granite"),
                         [](const auto& each) { return each.param; });

TEST(Replays, MediaGiveTheScoresOfThePlainPass) {
  const c10::InferenceMode no_gradients;
  const Fixture fixture("gemma4");
  int replays = 0;
  DecoderOptions options = fixed_options([&](const Work& work) { ++replays, work(); });
  options.fixed_rows = options.fixed_keys = {1024};
  const auto scores_of = [&](const Decoder& decoder) {
    const Input input = decoder.media_encoder().encode(prompt_with_media());
    return score_by_tree(decoder, decoder.empty_cache(0), {input.ids, input.spans}, fixture.candidates())
        .log_likelihoods;
  };
  EXPECT_THAT(scores_of(Decoder::load(fixture.path(), options)),
              near(scores_of(Decoder::load(fixture.path(), {.tuned = true}))));
  EXPECT_EQ(replays, 1);
}

TEST(Replays, OneThatGoesWrongInASingleShapeFailsTheChecks) {
  const c10::InferenceMode no_gradients;
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    DecoderOptions options = fixed_options();
    options.dtype = dtype;
    options.capture = [capture = options.capture](std::span<const Work> works) {
      std::vector<Work> replays = capture(works);
      replays.back() = [] {};
      return replays;
    };
    EXPECT_THAT(failed_checks(Decoder::load(Fixture("llama").path(), options)),
                testing::ElementsAre("replayed passes equal plain passes"));
  }
}

TEST(Replays, ACaptureThatFailsIsRecordedAndThePlainPassesServe) {
  const c10::InferenceMode no_gradients;
  const Fixture fixture("llama");
  const ExpectedCase& expected = fixture.with_prompt_of(23);
  DecoderOptions options = fixed_options();
  EXPECT_EQ(Decoder::load(fixture.path(), options).details().at("cuda_graphs"), "16 shapes");
  options.capture = [](std::span<const Work>) -> std::vector<Work> {
    throw std::runtime_error("no way\nat all");
  };
  const Decoder decoder = Decoder::load(fixture.path(), options);
  EXPECT_EQ(decoder.details().at("cuda_graphs"), "off: no way");
  EXPECT_EQ(generate_greedily(decoder, decoder.empty_cache(0), {expected.prompt}, 12, {}).tokens,
            expected.tokens);
}

// The fixture "llama" has a bias in every projection, two of which take a call of their own.
TEST(Launches, ALlamaLayerTakesAtMost14InADecodeStep) {
  const c10::InferenceMode no_gradients;
  for (const auto& [name, most] : {std::pair{"llama", 14}, {"mistral", 12}}) {
    for (DecoderOptions options : {DecoderOptions(), fixed_options()}) {
      options.dtype = at::kBFloat16;
      const Decoder decoder = Decoder::load(Fixture(name).path(), options);
      Cache cache = decoder.fork(decoder.empty_cache(0), 21);
      decoder.extend({TokenIds(20, 5)}, cache);
      // A layer starts with one norm and has another in its middle.
      std::vector<int> by_half_layer;
      for (const OperatorCall& call : calls_of([&] { decoder.extend({TokenIds{7}}, cache); })) {
        if (call.name == "rms_norm") by_half_layer.push_back(0);
        if (call.launches && !by_half_layer.empty()) ++by_half_layer.back();
      }
      ASSERT_EQ(by_half_layer.size(), 2 * decoder.architecture().layers.size());
      // The last layer's count would include what follows it.
      for (std::size_t half = 0; half + 2 < by_half_layer.size(); half += 2) {
        EXPECT_EQ(by_half_layer[half] + by_half_layer[half + 1], most) << name;
      }
    }
  }
}

TEST(Launches, APromptIsCausalAndHasNoMask) {
  const c10::InferenceMode no_gradients;
  const Decoder decoder = Decoder::load(Fixture("llama").path(), {});
  Cache cache = decoder.empty_cache(300);
  int causal = 0;
  for (const OperatorCall& call : calls_of([&] { decoder.extend({TokenIds(300, 5)}, cache); })) {
    EXPECT_NE(call.name, "masked_fill_");
    if (call.name == "scaled_dot_product_attention" && call.arguments.find("True") != std::string::npos)
      ++causal;
  }
  // In the last layer only the last token attends, and it sees all.
  EXPECT_EQ(causal, std::ssize(decoder.architecture().layers) - 1);
}

TEST(BestLogit, OnTheDeviceIsThatOfTheHost) {
  at::Tensor logits = at::arange(70, at::kFloat).remainder(9);
  const auto expect_same = [&](const std::vector<std::uint32_t>& allowed) {
    const cpu::Choice expected = cpu::best_logit({logits.const_data_ptr<float>(), 70}, allowed);
    const cpu::Choice found = best_logit(logits, allowed);
    EXPECT_EQ(found.token, expected.token);
    EXPECT_THAT(found.logit, testing::NanSensitiveFloatEq(expected.logit));
  };
  for (const bool with_nan : {false, true}) {
    if (with_nan) logits[40].fill_(std::numeric_limits<float>::quiet_NaN());
    expect_same({});
    expect_same({1U << 31U});
    expect_same({0b110, 1U << 3U, 0});
    expect_same({0, ~0U, 0});
    expect_same({0, 0, ~0U, ~0U});
  }
}

}  // namespace
}  // namespace assay::libtorch
