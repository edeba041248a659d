#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/random.h"
#include "harness/report/sample_runs_test.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

struct Entrant {
  std::string method;
  std::function<bool(std::size_t)> is_right;
  double ms = 10;
};

// Case i expects i % 4, so the floor is a quarter.
AuditedRun contest(std::size_t cases, const std::vector<Entrant>& entrants) {
  Run run = run_answering(std::vector<std::string>(cases, kRight));
  run.suite.schema = std::make_shared<const Json>(
      Json::parse(R"({"type": "object", "properties": {"x": {"enum": [0, 1, 2, 3]}}, "required": ["x"]})"));
  for (std::size_t i = 0; i < cases; ++i) {
    run.suite.cases[i].schema = run.suite.schema;
    run.suite.cases[i].expected = {{"x", i % 4}};
  }
  const Grader grader(run.suite);
  const std::vector<Row> blanks = std::exchange(run.rows, {});
  std::vector<std::string> methods;
  for (const Entrant& entrant : entrants) {
    methods.push_back(entrant.method);
    for (std::size_t i = 0; i < cases; ++i) {
      Row& row = run.rows.emplace_back(blanks[i]);
      row.method = entrant.method;
      row.latency_ms = entrant.ms;
      row.text = fmt::format(R"({{"x": {}}})", (i + (entrant.is_right(i) ? 0 : 1)) % 4);
      row.grade = grader.grade(run.suite.cases[i], row.text);
    }
  }
  run.suite.settings.methods = methods;
  return {std::move(run), {}};
}

std::function<bool(std::size_t)> of_a_hundred(std::size_t right) {
  return [right](std::size_t i) { return i % 100 < right; };
}

Page verdict_on(const AuditedRun& run, const ShipRequirements& required = {}) {
  return report_page({&run, 1}, required);
}

TEST(Verdict, ShipsTheMostAccurateThoughItIsSlower) {
  const Page page =
      verdict_on(contest(200, {{"baseline", of_a_hundred(90), 100}, {"grammar", of_a_hundred(60)}}));
  EXPECT_EQ(page.verdict, "Ship baseline.");
  EXPECT_THAT(page.reason, AllOf(HasSubstr("accuracy is 90.0%"),
                                 HasSubstr("more accurate than the next best, grammar: +30.0 points")));
}

TEST(Verdict, ShipsAFasterOneOnlyIfItIsShownToBeWithinTwoPoints) {
  const auto all_but_one = [](std::size_t i) { return i % 100 < 90 && i != 0; };
  const std::vector<Entrant> entrants = {{"baseline", of_a_hundred(90), 100}, {"grammar", all_but_one}};
  const Page many = verdict_on(contest(600, entrants));
  EXPECT_EQ(many.verdict, "Ship grammar.");
  EXPECT_THAT(many.reason, HasSubstr("10.00× as fast as baseline"));
  const Page few = verdict_on(contest(100, entrants));
  EXPECT_EQ(few.verdict, "Ship baseline.");
  EXPECT_THAT(few.reason, AllOf(HasSubstr("cannot tell"), HasSubstr("more cases would show whether")));
}

TEST(Verdict, AnAccuracyMustBeShownAndNotJustSeen) {
  const auto ask = [](std::size_t cases, double least) {
    return verdict_on(contest(cases, {{"baseline", of_a_hundred(93)}}), {.least_accuracy = least});
  };
  const Page open = ask(100, 0.9);
  EXPECT_EQ(open.verdict, "Ship none of these.");
  EXPECT_FALSE(open.ship);
  EXPECT_THAT(open.reason, AllOf(HasSubstr("not shown to reach"), HasSubstr("more cases would settle it")));
  EXPECT_EQ(ask(1000, 0.9).verdict, "Ship baseline.");
  EXPECT_THAT(ask(100, 0.95).reason,
              AllOf(HasSubstr("misses the accuracy of 95.0%"), Not(HasSubstr("settle"))));
}

TEST(Verdict, TheBudgetIsForTheSlowRequestsAndFailedOnesAreOverIt) {
  AuditedRun run = contest(200, {{"baseline", of_a_hundred(95), 20}, {"grammar", of_a_hundred(70), 40}});
  EXPECT_EQ(verdict_on(run, {.budget_ms = 50}).verdict, "Ship baseline.");
  EXPECT_EQ(verdict_on(run, {.budget_ms = 15}).verdict, "Ship none of these.");
  for (std::size_t i = 0; i < 16; ++i) run.run.rows[i].latency_ms = 200;  // the mean is still 34 ms
  const Page slow = verdict_on(run, {.budget_ms = 50});
  EXPECT_EQ(slow.verdict, "Ship grammar.");
  EXPECT_THAT(slow.reason, HasSubstr("baseline misses the budget of 50 ms, with a p95 of 200"));
  for (std::size_t i = 0; i < 16; ++i) fail_row(run.run.rows[i]);
  EXPECT_THAT(verdict_on(run, {.budget_ms = 50}).reason, HasSubstr("16 failed requests"));
}

TEST(Verdict, NothingIsShippedFromTheFloorOrFromAFailedAudit) {
  const Page constant = verdict_on(contest(200, {{"baseline", [](std::size_t i) { return i % 4 == 0; }}}));
  EXPECT_EQ(constant.verdict, "Ship none of these.");
  EXPECT_THAT(constant.reason, HasSubstr("does not beat the floor"));
  AuditedRun forged = contest(200, {{"baseline", of_a_hundred(100)}});
  forged.checked.failures = {"a hash differs"};
  EXPECT_FALSE(verdict_on(forged).ship);
}

TEST(Verdict, AnEasierPartOfTheCasesIsNoWayToWin) {
  // Only on the first 50 is the second run right more often than the first is on all.
  std::vector runs = {contest(100, {{"baseline", of_a_hundred(70)}}),
                      contest(50, {{"grammar", [](std::size_t i) { return i < 42; }}})};
  EXPECT_THAT(report_page(runs).verdict, StartsWith("Ship baseline"));
}

TEST(Verdict, OfTwoEqualContendersOneIsCalledMoreAccurateAtMostOnceInTwenty) {
  constexpr int kTrials = 400;
  Random random(7);
  for (const std::size_t cases : {30U, 100U}) {
    int claims = 0;
    int shipped = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const auto by_chance = [&](std::size_t /*i*/) { return random.below(100) < 75; };
      const Page page = verdict_on(contest(cases, {{"baseline", by_chance}, {"grammar", by_chance}}));
      shipped += page.ship ? 1 : 0;
      claims += page.reason.find("more accurate") == std::string::npos ? 0 : 1;
    }
    RecordProperty(fmt::format("claims_on_{}_cases", cases), claims);
    EXPECT_GT(shipped, kTrials * 9 / 10);
    EXPECT_LE(claims, kTrials / 20) << cases << " cases";
  }
}

TEST(Control, EachModelIsSetAgainstIt) {
  const Page page = verdict_on(contest(200, {{"baseline", of_a_hundred(50)},
                                             {"words", of_a_hundred(70), 0.1},
                                             {"grammar", of_a_hundred(71)},
                                             {"constrained", of_a_hundred(90)}}));
  EXPECT_THAT(page.control,
              UnorderedElementsAre(StartsWith("baseline loses to the control, words: −20.0 points"),
                                   StartsWith("grammar is not shown to beat the control, words: +1.0"),
                                   StartsWith("constrained beats the control, words: +20.0")));
}

TEST(ReportWarnings, LikeOnesAreSaidOnce) {
  std::vector<AuditedRun> runs(3, contest(20, {{"baseline", of_a_hundred(90)}}));
  for (AuditedRun& run : runs) run.run.sealed = false;
  runs[1].run.suite.instruction = runs[2].run.suite.instruction = "Other.";
  for (AuditedRun& run : runs) run.run.record.model.name = "org/model";
  EXPECT_THAT(report_page(runs).warnings, testing::Contains(HasSubstr("are prompt variants")).Times(1));
  EXPECT_THAT(report_page(runs).warnings, testing::Contains(HasSubstr("the run is unfinished")).Times(1));
}

}  // namespace
}  // namespace assay
