#include "harness/record/schedule.h"

#include <gmock/gmock.h>

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Optional;

Suite five_cases() {
  Suite suite{.settings = {.repeats = 2, .warmups = 1}};
  for (const char* id : {"a", "b", "c", "d", "e"}) suite.cases.push_back({.id = id});
  return suite;
}

Row row_for(const Slot& slot, int sitting) {
  return {slot.item->id, std::string(slot.method), slot.repeat, slot.warmup, sitting};
}

// Appends a sitting that stops after `measured` rows.
void sit(Schedule& schedule, std::vector<Row>& rows, int sitting, std::size_t measured) {
  for (const Slot& slot : schedule.warmups(rows)) rows.push_back(row_for(slot, sitting));
  for (std::size_t i = 0; i < measured; ++i)
    rows.push_back(row_for(schedule.measured(count_measured(rows)), sitting));
}

TEST(Schedule, IsTheOrderThatTheDocsSpecify) {
  const Suite suite = five_cases();
  Schedule schedule(suite);
  std::string order;
  for (std::size_t i = 0; i < schedule.size(); ++i) {
    const Slot slot = schedule.measured(i);
    order += slot.item->id + (slot.method == "baseline" ? "B " : "C ");
  }
  // From a Python rendering of the specification.
  EXPECT_EQ(order, "bB bC cC cB eB eC aC aB dB dC aC aB eB eC bC bB cB cC dC dB ");
}

TEST(Schedule, ALaterSittingWarmsOnlyWhatIsLeftAndHasNotFailed) {
  const Suite suite = five_cases();
  Schedule schedule(suite);
  std::vector<Row> rows;
  sit(schedule, rows, 0, 18);
  ASSERT_EQ(rows.size(), 28);
  std::vector<Slot> again = schedule.warmups(rows);
  ASSERT_EQ(again.size(), 2);
  EXPECT_EQ(again[0].repeat, 1);

  rows.push_back(row_for(again[0], 1));
  rows.back().error = "it died";
  EXPECT_EQ(schedule.warmups(rows).size(), 1);
}

TEST(Schedule, ARunCanBeWarmedUpOnceForEachMethod) {
  Suite suite = five_cases();
  suite.warm_every_case = false;
  EXPECT_EQ(Schedule(suite).warmups({}).size(), 2);
}

TEST(Schedule, NoticesAnyRowThatIsMissingOrRepeated) {
  const Suite suite = five_cases();
  Schedule schedule(suite);
  std::vector<Row> rows;
  sit(schedule, rows, 0, 7);
  sit(schedule, rows, 2, 13);
  EXPECT_EQ(schedule.find_departure(rows, 3), std::nullopt);
  EXPECT_THAT(schedule.find_departure(rows, 2), Optional(HasSubstr("sitting 2")));
  for (std::ptrdiff_t i = 0; i + 1 < std::ssize(rows); ++i) {
    std::vector<Row> fewer = rows;
    fewer.erase(fewer.begin() + i);
    EXPECT_NE(schedule.find_departure(fewer, 3), std::nullopt) << i;
    std::vector<Row> more = rows;
    more.insert(more.begin() + i, *(rows.begin() + i));
    EXPECT_NE(schedule.find_departure(more, 3), std::nullopt) << i;
  }
}

}  // namespace
}  // namespace assay
