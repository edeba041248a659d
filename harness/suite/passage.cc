#include "harness/suite/passage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace assay {
namespace {

// clang-format off
constexpr std::array kWalkers = {
    "The baker", "A tall stranger", "The ferry pilot", "An old shepherd", "The night porter", "A young painter",
    "The gardener", "A tired student", "The village doctor", "A travelling singer", "The miller", "A beekeeper"};
constexpr std::array kDoings = {
    "walks slowly", "waits patiently", "hums a tune", "watches the clouds", "mends a basket", "reads a letter",
    "feeds the sparrows", "sweeps up leaves", "eats some bread", "looks for shelter", "talks to a friend",
    "folds a blanket"};
constexpr std::array kPlaces = {
    "beside the river", "near the stone bridge", "behind the orchard", "under the elms", "outside the library",
    "along the harbour wall", "at the edge of the wood", "by the garden gate", "in the market square",
    "on the hill path", "below the lighthouse", "next to the well"};

// Apple, umbrella, pencil, clock, hat, bag, chair, mirror, towel, gloves.
constexpr std::array kGoods = {"사과", "우산", "연필", "시계", "모자", "가방", "의자", "거울", "수건", "장갑"};
constexpr std::array kCities = {"서울", "부산", "대구", "인천", "광주", "대전", "울산", "수원", "전주", "강릉"};
// clang-format on

template <std::size_t kCount>
const char* draw(Random& random, const std::array<const char*, kCount>& words) {
  return words[random.below(kCount)];
}

template <std::size_t kCount>
std::vector<const char*> shuffled(Random& random, const std::array<const char*, kCount>& words) {
  std::vector<const char*> order(words.begin(), words.end());
  random.shuffle(order);
  return order;
}

Problem addition(Random& random) {
  const std::uint64_t first = 10 + random.below(90);
  const std::uint64_t second = 10 + random.below(90);
  return {fmt::format("The first number is {} and the second number is {}.", first, second),
          "What is the sum of the first number and the second number?", std::to_string(first + second)};
}

Problem passkey(Random& random) {
  const std::string key = std::to_string(10'000 + random.below(90'000));
  return {fmt::format("The passkey is {}.", key), "What is the passkey?", key};
}

// Goods and the cities that store them; the question asks for one item's city.
Problem korean_table(Random& random) {
  constexpr std::size_t kRows = 4;
  const std::vector<const char*> goods = shuffled(random, kGoods);
  const std::vector<const char*> cities = shuffled(random, kCities);
  std::string table = "| 품목 | 보관 도시 |\n| --- | --- |";
  for (std::size_t row = 0; row < kRows; ++row)
    table += fmt::format("\n| {} | {} |", goods[row], cities[row]);
  const std::size_t asked = random.below(kRows);
  return {table, fmt::format("표에서 {}의 보관 도시는 어디입니까?", goods[asked]), cities[asked]};
}

struct Task {
  std::string_view name;
  Problem (*draw)(Random&);
};

constexpr std::array<Task, 3> kTasks = {
    {{"addition", addition}, {"passkey", passkey}, {"korean-table", korean_table}}};

}  // namespace

std::vector<std::string> passage_tasks() {
  std::vector<std::string> names(kTasks.size());
  std::ranges::transform(kTasks, names.begin(), &Task::name);
  return names;
}

Passage::Passage(std::string_view task, std::uint64_t seed)
    : random_(seed), problem_(std::ranges::find(kTasks, task, &Task::name)->draw(random_)) {}

const std::string& Passage::filler(std::size_t index) {
  while (filler_.size() <= index) {
    // Named, because the order in which arguments are evaluated differs between compilers.
    const char* walker = draw(random_, kWalkers);
    const char* doing = draw(random_, kDoings);
    const char* place = draw(random_, kPlaces);
    filler_.push_back(fmt::format("{} {} {}.", walker, doing, place));
  }
  return filler_[index];
}

std::string Passage::text(std::size_t sentences) {
  std::array<std::string, 2> sides;
  for (std::size_t i = 0; i < sentences; ++i) {
    std::string& side = sides[i % 2];
    if (!side.empty()) side += ' ';
    side += filler(i);
  }
  return fmt::format("{}\n\n{}\n\n{}\n\n{}", sides[0], problem_.fact, sides[1], problem_.question);
}

}  // namespace assay
