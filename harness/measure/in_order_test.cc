#include "harness/measure/in_order.h"

#include <atomic>
#include <latch>
#include <numeric>

#include "harness/base/errors.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

class InOrder : public testing::Test {
 protected:
  // `work` gets each request's number.
  bool run(int concurrency, const std::function<void(int)>& work, int last_taken = -1) {
    return ask_in_order({20, [](std::size_t index) { return Slot{.repeat = static_cast<int>(index)}; },
                         [&](const Slot& slot) {
                           work(slot.repeat);
                           return Answer{{.repeat = slot.repeat}};
                         },
                         [&](const Answer& answer) {
                           taken.push_back(answer.row.repeat);
                           return answer.row.repeat != last_taken;
                         }},
                        concurrency);
  }

  static std::vector<int> first(std::size_t count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  std::vector<int> taken;
};

TEST_F(InOrder, ASlowRequestHoldsUpNeitherTheOthersNorTheOrder) {
  std::latch others(19);
  EXPECT_TRUE(run(2, [&](int number) { number == 0 ? others.wait() : others.count_down(); }));
  EXPECT_EQ(taken, first(20));
}

TEST_F(InOrder, ExactlyTheAskedNumberAreInFlight) {
  std::latch together(4);
  std::atomic<int> in_flight = 0;
  run(4, [&](int number) {
    EXPECT_LE(++in_flight, 4);
    if (number < 4) together.arrive_and_wait();
    --in_flight;
  });
  EXPECT_EQ(taken, first(20));
}

TEST_F(InOrder, ARouteThatIsGoneKeepsEveryEarlierAnswer) {
  const auto work = [](int number) {
    if (number == 7) throw EnvironmentError("gone");
  };
  EXPECT_THAT([&] { run(3, work); }, throws<EnvironmentError>("gone"));
  EXPECT_EQ(taken, first(7));
}

TEST_F(InOrder, TheTakerCanEndTheStream) {
  EXPECT_FALSE(run(3, [](int) {}, 5));
  EXPECT_EQ(taken, first(6));
}

}  // namespace
}  // namespace assay
