// Training, answering and retrieval, on pools of growing size: made-up texts of 12 words in 77 classes.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "harness/base/random.h"
#include "harness/words/classifier.h"
#include "harness/words/neighbours.h"

namespace assay {
namespace {

constexpr std::size_t kClasses = 77;

struct MadeUpPool {
  explicit MadeUpPool(std::int64_t rows) {
    Random random(1);
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::uint64_t label = random.below(kClasses);
      std::string& text = owned.emplace_back();
      for (int place = 0; place < 12; ++place) {
        // A quarter of the words tell the class, and of the rest a few are common.
        const std::uint64_t word =
            place % 4 == 0 ? 5000 + (label * 20) + random.below(30) : random.below(1 + random.below(2000));
        Random letters(word);
        for (std::uint64_t left = 2 + letters.below(6); left > 0; --left)
          text += static_cast<char>('a' + letters.below(20));
        text += ' ';
      }
      lesson.labels.push_back(static_cast<int>(label));
    }
    texts.assign(owned.begin(), owned.end());
  }

  std::vector<std::string> owned;
  std::vector<std::string_view> texts;
  Lesson lesson{kClasses};
};

void train_words(benchmark::State& state) {
  const MadeUpPool pool(state.range(0));
  for (auto _ : state) benchmark::DoNotOptimize(WordClassifier(pool.texts, {&pool.lesson, 1}));
  state.SetComplexityN(state.range(0));
}

void answer_by_words(benchmark::State& state) {
  const MadeUpPool pool(state.range(0));
  const WordClassifier classifier(pool.texts, {&pool.lesson, 1});
  std::size_t next = 0;
  for (auto _ : state)
    benchmark::DoNotOptimize(classifier.log_probabilities(pool.texts[next++ % pool.texts.size()]));
}

void retrieve_eight(benchmark::State& state) {
  const MadeUpPool pool(state.range(0));
  const NeighbourIndex index(pool.texts);
  std::size_t next = 0;
  for (auto _ : state) benchmark::DoNotOptimize(index.nearest(pool.texts[next++ % pool.texts.size()], 8));
  state.SetComplexityN(state.range(0));
}

BENCHMARK(train_words)
    ->Arg(2'500)
    ->Arg(10'000)
    ->Arg(40'000)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond)
    ->Complexity(benchmark::oN);
BENCHMARK(answer_by_words)->Arg(2'500)->Arg(10'000)->Iterations(2'000)->Unit(benchmark::kMicrosecond);
BENCHMARK(retrieve_eight)
    ->Arg(2'500)
    ->Arg(10'000)
    ->Arg(40'000)
    ->Iterations(2'000)
    ->Unit(benchmark::kMicrosecond)
    ->Complexity(benchmark::oN);

}  // namespace
}  // namespace assay
