// The tuned kernels against transformers and the portable stack, in what the protocol cannot reach.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <string>

#include "runners/libtorch/each_model_test.h"
#include "runners/libtorch/fixtures_test.h"
#include "runners/libtorch/methods/baseline.h"
#include "runners/libtorch/methods/scoring.h"
#include "runners/libtorch/methods/trace.h"
#include "runners/libtorch/models/decoder.h"

namespace {
std::atomic<int> allocations = 0;
}

// Every tensor, vector and string comes through here.
void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* const memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace assay::libtorch {
namespace {

Decoder tuned(const Fixture& fixture, std::int64_t pass_rows = 1024) {
  return Decoder::load(fixture.path(), {.tuned = true, .limits = {.pass_rows = pass_rows}});
}

class CpuStack : public EachModel {};

TEST_P(CpuStack, CandidateScoresTheSameInOtherChunks) {
  for (const std::int64_t rows : {1, 2, 3, 5, 13, 30}) {
    SCOPED_TRACE(rows);
    const Decoder decoder = tuned(fixture_, rows);
    const Cache empty = decoder.empty_cache(0);
    for (const auto score : {score_by_tree, score_by_forking}) {
      EXPECT_THAT(score(decoder, empty, {expected_.prompt}, fixture_.candidates()).log_likelihoods,
                  near(expected_.scores));
    }
    EXPECT_EQ(generate_greedily(decoder, empty, {expected_.prompt}, 12, {}).tokens, expected_.tokens);
  }
}

TEST_P(CpuStack, EveryLayerAgreesWithThePortableOne) {
  const auto found = trace_greedily(tuned(fixture_), {expected_.prompt}, 2, 1);
  const auto expected = trace_greedily(Decoder::load(fixture_.path(), {}), {expected_.prompt}, 2, 1);
  for (std::size_t step = 0; step < 2; ++step) {
    ASSERT_EQ(found[step].layers.size(), expected[step].layers.size());
    for (std::size_t depth = 0; depth < found[step].layers.size(); ++depth) {
      EXPECT_THAT(found[step].layers[depth], near(expected[step].layers[depth], 1e-4))
          << step << ", " << depth;
    }
  }
}

TEST_P(CpuStack, AStepAllocatesNothingAndHasTheBitsOfATrace) {
  const Decoder decoder = tuned(fixture_);
  const auto traced = trace_greedily(decoder, {expected_.prompt}, 8, 1);
  Cache cache = decoder.empty_cache(31);
  cpu::Choice choice = decoder.choose_next({expected_.prompt}, cache);
  for (std::size_t step = 1; step < traced.size(); ++step) {
    const int before = allocations;
    choice = decoder.choose_next({{&choice.token, 1}}, cache);
    const int made = allocations - before;
    EXPECT_TRUE(step == 1 || made == 0) << made << " at step " << step;
    EXPECT_EQ((TokenLogit{choice.token, choice.logit}), traced[step].best.front());
  }
}

INSTANTIATE_TEST_SUITE_P(, CpuStack,
                         testing::Values("llama", "lfm2", "qwen3_sliding", "gemma3", "gemma4",
                                         "gemma4_variant", "qwen2", "mistral", "smollm3", "phi3",
                                         "phi3_longrope", "granite"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace assay::libtorch
