// What the protocol cannot reach: other limits, the meta device and broken kernels. These tests share a file
// because each file that includes LibTorch is slow to compile.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/library.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runners/libtorch/checks/device_checks.h"
#include "runners/libtorch/each_model_test.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/methods/baseline.h"
#include "runners/libtorch/methods/prefix_cache.h"
#include "runners/libtorch/methods/scoring.h"
#include "runners/libtorch/methods/search.h"
#include "runners/libtorch/methods/trace.h"
#include "runners/libtorch/models/decoder.h"
#include "runners/libtorch/models/input.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

using testing::Contains;

Limits limits_of(std::int64_t rows) {
  return {
      .pass_rows = rows, .attention_rows = 1 + (rows / 3), .logits = rows * 200, .fork_bytes = rows * 8000};
}

// A candidate that is a field of its own must be finished.
Scores search_each_alone(const Decoder& decoder, const Cache& prefix, Pending pending,
                         std::span<const Candidate> candidates) {
  return score_by_search(decoder, prefix, pending, candidates,
                         std::vector<std::size_t>(candidates.size(), 1));
}

class Methods : public EachModel {};

TEST_P(Methods, CandidateScoresTheSameInOtherChunks) {
  for (const std::int64_t rows : {1, 2, 3, 4, 5, 7, 9, 13, 16, 23, 30}) {
    SCOPED_TRACE(rows);
    const Decoder decoder = Decoder::load(fixture_.path(), {.limits = limits_of(rows)});
    const Cache empty = decoder.empty_cache(0);
    for (const auto score : {score_by_tree, score_by_forking, search_each_alone}) {
      EXPECT_THAT(score(decoder, empty, {expected_.prompt}, fixture_.candidates()).log_likelihoods,
                  near(expected_.scores));
    }
    EXPECT_EQ(generate_greedily(decoder, empty, {expected_.prompt}, 12, {}).tokens, expected_.tokens);
  }
}

TEST_P(Methods, TraceIsTheSameInOtherChunks) {
  const auto trace = [&](const Limits& limits) {
    return trace_greedily(Decoder::load(fixture_.path(), {.limits = limits}), {expected_.prompt}, 1, 1).at(0);
  };
  const TraceStep whole = trace({});
  const TraceStep cut = trace(limits_of(5));
  ASSERT_EQ(cut.layers.size(), whole.layers.size());
  for (std::size_t depth = 0; depth < cut.layers.size(); ++depth) {
    EXPECT_THAT(cut.layers[depth], near(whole.layers[depth], 1e-4)) << depth;
  }
}

TEST(MediaSpans, ChunksChangeNoScoreOrToken) {
  const c10::InferenceMode no_gradients;
  const Fixture fixture("gemma4");
  const Decoder whole = Decoder::load(fixture.path(), {.limits = kGpuLimits});
  const Input input = whole.media_encoder().encode(prompt_with_media());
  const Pending prompt{input.ids, input.spans};
  const Cache empty = whole.empty_cache(0);
  const std::vector<double> scores =
      score_by_forking(whole, empty, prompt, fixture.candidates()).log_likelihoods;
  const TokenIds tokens = generate_greedily(whole, empty, prompt, 4, {}).tokens;
  for (const std::int64_t rows : {1, 7, 50, 200}) {
    for (const bool tuned : {false, true}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, tuned: " << tuned);
      const Decoder cut = Decoder::load(fixture.path(), {.tuned = tuned, .limits = limits_of(rows)});
      for (const auto score : {score_by_tree, score_by_forking, search_each_alone}) {
        EXPECT_THAT(score(cut, empty, prompt, fixture.candidates()).log_likelihoods, near(scores));
      }
      EXPECT_EQ(generate_greedily(cut, empty, prompt, 4, {}).tokens, tokens);
    }
  }
}

// The span is longer than the window, and the first layer slides.
TEST(MediaSpans, OnlyTheTokensOfABidirectionalPictureSeeLaterOnes) {
  const c10::InferenceMode no_gradients;
  const auto rows_that_see = [](const char* name, bool is_visual, std::int64_t changed) {
    const Decoder decoder = Decoder::load(Fixture(name).path(), {});
    const at::Tensor embeddings = at::arange(40 * 48, at::kFloat).sin().view({40, 48});
    const auto after_first_layer = [&] {
      const std::vector<MediaSpan> spans = {{3, embeddings, is_visual}};
      Cache cache = decoder.empty_cache(45);
      at::Tensor seen;
      decoder.extend({TokenIds(45, 7), spans}, cache, [&](std::size_t depth, const at::Tensor& states) {
        if (depth == 1) seen = states[0].clone();
      });
      return seen;
    };
    const at::Tensor before = after_first_layer();
    embeddings[changed - 3].neg_();
    return before.ne(after_first_layer()).any(-1).sum().item<std::int64_t>();
  };
  EXPECT_EQ(rows_that_see("gemma4", true, 42), 42);  // the span, and the 2 rows after it
  EXPECT_EQ(rows_that_see("gemma4", true, 3), 24);
  EXPECT_EQ(rows_that_see("gemma4", false, 42), 3);
  EXPECT_EQ(rows_that_see("gemma4", false, 3), 24);
  EXPECT_EQ(rows_that_see("gemma4_variant", true, 42), 3);
}

// A fork leaves the slots that are out of reach unwritten, and a mask does not hide a NaN.
TEST_P(Methods, SlotsOutOfReachAreNeverRead) {
  const Decoder decoder = Decoder::load(fixture_.path(), {.limits = limits_of(7)});
  const auto prompt = std::span(expected_.prompt);
  Cache prefix = decoder.empty_cache(12);
  decoder.extend({prompt.first(12)}, prefix);
  Cache cache = prefix.fork(1, 11);
  const std::vector<at::Tensor> reachable = cache.reachable();
  for (std::size_t layer = 0; layer < reachable.size(); ++layer) {
    cache.store(layer)
        .narrow(2, 0, 12 - reachable[layer].size(2))
        .fill_(std::numeric_limits<float>::quiet_NaN());
  }
  const at::Tensor logits = decoder.logits(decoder.extend({prompt.subspan(12)}, cache));
  EXPECT_NEAR(logits.log_softmax(-1)[0][fixture_.candidates()[7].value[0]].item<float>(), expected_.scores[7],
              kTolerance);
}

at::Tensor plain_softmax(const at::Tensor& scores, std::int64_t dimension,
                         std::optional<at::ScalarType> dtype) {
  return scores.softmax(dimension, dtype);
}

at::Tensor shape_of_where(const at::Tensor& condition, const at::Tensor& chosen,
                          const at::Tensor& /*other*/) {
  return at::empty(condition.sizes(), chosen.options());
}

// The meta device has shapes and no values, and refuses to mix with the CPU's tensors. So each method must
// get as far as reading its result.
TEST_P(Methods, NoPathAssumesTheCpu) {
  // LibTorch's own SDPA needs operators whose meta kernels are written in Python.
  torch::Library missing(torch::Library::IMPL, "aten", c10::DispatchKey::Meta, __FILE__, __LINE__);
  missing.impl("_safe_softmax", &plain_softmax);
  missing.impl("where.self", &shape_of_where);

  for (const AttentionKernel attention : {AttentionKernel::kEager, AttentionKernel::kSdpa}) {
    for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16, at::kHalf}) {
      const Decoder decoder = Decoder::load(
          fixture_.path(), {at::kMeta, dtype, attention, has_tuned_kernels(at::kMeta), limits_of(7)});
      PrefixCache prefixes(1 << 20);
      const Cache& prefix = prefixes.state_after(decoder, std::span(expected_.prompt).first(10));
      const auto pending = std::span(expected_.prompt).subspan(10);

      Cache cache = prefix.fork(1, 1);
      const at::Tensor logits = decoder.logits(decoder.extend({pending.first(1)}, cache));
      EXPECT_TRUE(logits.is_meta());
      EXPECT_EQ(logits.scalar_type(), at::kFloat);
      EXPECT_EQ(logits.sizes().vec(), (Indices{1, decoder.architecture().vocabulary_size}));
      EXPECT_THAT([&] { generate_greedily(decoder, prefix, {pending}, 2, {}); },
                  throws<c10::Error>("Cannot copy out of meta tensor"));
      for (const auto score : {score_by_tree, score_by_forking, search_each_alone}) {
        EXPECT_THAT([&] { score(decoder, prefix, {pending}, fixture_.candidates()); },
                    throws<c10::Error>("Cannot copy out of meta tensor"));
      }
    }
  }
}

TEST_P(Methods, InterleavedPrefixesStayUntilMemoryRunsOut) {
  const Decoder decoder = Decoder::load(fixture_.path(), {});
  PrefixCache prefixes(6 * decoder.empty_cache(0).bytes_per_slot());
  const TokenIds first = {1, 2, 3};
  const TokenIds second = {1, 2, 4};
  // While the test holds a store, one that is computed again cannot take its address.
  const auto store_after = [&](const TokenIds& prefix) {
    return at::Tensor(prefixes.state_after(decoder, prefix).store(0));
  };
  const at::Tensor first_store = store_after(first);
  const at::Tensor second_store = store_after(second);
  EXPECT_TRUE(store_after(second).is_same(second_store));
  EXPECT_TRUE(store_after(first).is_same(first_store));

  EXPECT_EQ(prefixes.state_after(decoder, TokenIds{1, 2}).length(), 2);
  EXPECT_TRUE(store_after(first).is_same(first_store));
  EXPECT_FALSE(store_after(second).is_same(second_store));
}

enum class Fault : char { kNone, kCausalMaskOnly, kOverwritesValues, kWrongWithoutMask };

template <Fault kFault>
at::Tensor faulty_sdpa(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                       const std::optional<at::Tensor>& given_mask, double /*dropout*/, bool is_causal,
                       std::optional<double> scale, bool /*grouped*/) {
  at::Tensor mask = given_mask.value_or(at::Tensor());
  if (kFault == Fault::kCausalMaskOnly && mask.defined())
    mask = std::get<0>(mask.flip(-1).cummax(-1)).flip(-1);
  const double factor = kFault == Fault::kWrongWithoutMask && !mask.defined() && !is_causal ? 1.1 : 1;
  at::Tensor result =
      attend(queries, keys, values, mask, is_causal, scale.value_or(1) * factor, AttentionKernel::kEager);
  if (kFault == Fault::kOverwritesValues) values.select(1, 0).mul_(1.000001);
  return result;
}

// The names of the checks that fail while LibTorch's attention kernel is replaced.
template <Fault kFault>
std::vector<std::string> failures_with(const Fixture& fixture) {
  torch::Library replacement(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  replacement.impl("scaled_dot_product_attention", &faulty_sdpa<kFault>);
  std::vector<std::string> names;
  for (const DeviceCheck& check : check_device(Decoder::load(fixture.path(), {}))) {
    if (!check.passed) names.push_back(check.name);
  }
  return names;
}

TEST_P(Methods, PlantedFaultsFailTheDeviceChecks) {
  EXPECT_THAT(failures_with<Fault::kNone>(fixture_), testing::IsEmpty());
  const std::vector<std::string> causal_only = failures_with<Fault::kCausalMaskOnly>(fixture_);
  EXPECT_THAT(causal_only, Contains("tree scores equal uncached scores"));
  // A window's mask is more than causal in the other routes too.
  if (!read_architecture(fixture_.path()).window) {
    EXPECT_THAT(causal_only, testing::ElementsAre("tree scores equal uncached scores",
                                                  "searched scores equal or bound uncached scores"));
  }
  EXPECT_THAT(failures_with<Fault::kOverwritesValues>(fixture_),
              Contains("scoring leaves the prompt's cache unchanged"));
  EXPECT_THAT(failures_with<Fault::kWrongWithoutMask>(fixture_),
              Contains("cached and uncached logits agree"));
}

INSTANTIATE_TEST_SUITE_P(All, Methods,
                         testing::Values("llama", "lfm2", "qwen3", "qwen3_sliding", "gemma3", "gemma4",
                                         "gemma4_variant", "qwen2", "mistral", "smollm3", "phi3",
                                         "phi3_longrope", "granite"),
                         [](const auto& parameters) { return parameters.param; });

}  // namespace
}  // namespace assay::libtorch
