// Prefill and a decode step of a whole model in float32, on the tuned and the reference kernels.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <map>
#include <span>

#include "harness/protocol/tokens.h"
#include "harness/text/tiny_models_test.h"
#include "runners/libtorch/aten.h"
#include "runners/libtorch/models/cache.h"
#include "runners/libtorch/models/decoder.h"
#include "tests/support/folders.h"

namespace assay::libtorch {
namespace {

enum class Kernels : char { kTuned, kReference };

// SmolLM2 if the cache has it, else the tests' tiny model. A result's label says which.
const Decoder& model(benchmark::State& state, Kernels kernels) {
  static std::map<Kernels, Decoder> loaded;
  const auto folder = cached_smollm2();
  const bool has_weights = folder && fs::exists(*folder / "model.safetensors");
  state.SetLabel(has_weights ? "SmolLM2" : "tiny-llama");
  if (!loaded.contains(kernels)) {
    const DecoderOptions options{.tuned = kernels == Kernels::kTuned};
    loaded.emplace(kernels,
                   Decoder::load(has_weights ? *folder : source_path("tests/fixtures/tiny-llama"), options));
  }
  return loaded.at(kernels);
}

TokenIds prompt_of(std::int64_t length, const Decoder& decoder) {
  TokenIds tokens;
  for (std::int64_t i = 0; i < length; ++i) {
    tokens.push_back(static_cast<TokenId>((i * 7919) % decoder.architecture().vocabulary_size));
  }
  return tokens;
}

void count_tokens(benchmark::State& state, std::int64_t tokens) {
  state.counters["tokens"] = {static_cast<double>(tokens), benchmark::Counter::kIsIterationInvariantRate};
  state.SetComplexityN(state.range(0));
}

// From an empty cache to the first new token.
void prefill(benchmark::State& state, Kernels kernels) {
  const Decoder& decoder = model(state, kernels);
  const TokenIds prompt = prompt_of(state.range(0), decoder);
  for (auto _ : state) {
    Cache cache = decoder.empty_cache(std::ssize(prompt));
    benchmark::DoNotOptimize(decoder.choose_next({prompt}, cache));
  }
  count_tokens(state, std::ssize(prompt));
}

// One token after a prompt of the given length, up to the choice of the next.
void decode_step(benchmark::State& state, Kernels kernels) {
  const Decoder& decoder = model(state, kernels);
  const TokenIds prompt = prompt_of(state.range(0), decoder);
  Cache cache = decoder.empty_cache(std::ssize(prompt) + 1);
  decoder.extend({prompt}, cache);
  for (auto _ : state) {
    benchmark::DoNotOptimize(decoder.choose_next({std::span(prompt).last(1)}, cache));
    cache.rewind(std::ssize(prompt));
  }
  count_tokens(state, 1);
}

void lengths(benchmark::Benchmark* family) {
  family->ArgsProduct({{32, 128, 512, 1024}})->UseRealTime()->Unit(benchmark::kMillisecond)->Complexity();
}
BENCHMARK_CAPTURE(prefill, tuned, Kernels::kTuned)->Apply(lengths);
BENCHMARK_CAPTURE(prefill, reference, Kernels::kReference)->Apply(lengths);
BENCHMARK_CAPTURE(decode_step, tuned, Kernels::kTuned)->Apply(lengths);
BENCHMARK_CAPTURE(decode_step, reference, Kernels::kReference)->Apply(lengths);

}  // namespace
}  // namespace assay::libtorch
