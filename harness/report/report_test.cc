#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "harness/report/html.h"
#include "harness/report/sample_runs_test.h"
#include "harness/report/study.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::optional<Chart> find_chart(const Page& page, std::string_view title) {
  for (const PageSection& section : page.sections) {
    for (const PageGroup& group : section.groups) {
      for (const PageBlock& block : group.blocks) {
        const auto* charts = std::get_if<std::vector<Chart>>(&block);
        if (charts == nullptr) continue;
        const auto chart = std::ranges::find(*charts, title, &Chart::title);
        if (chart != charts->end()) return *chart;
      }
    }
  }
  return std::nullopt;
}

std::size_t count_dots(const std::optional<Chart>& chart) {
  std::ptrdiff_t dots = 0;
  for (const ChartPath& path : chart.value_or(Chart()).paths) {
    if (path.style.starts_with("dots")) dots += std::ranges::count(path.steps, 'M');
  }
  return static_cast<std::size_t>(dots);
}

std::vector<std::string> tick_texts(const Axis& axis) {
  std::vector<std::string> texts;
  for (const Tick& tick : axis.ticks()) texts.push_back(tick.text);
  return texts;
}

TEST(Finding, AFewMoreRightAnswersAreNotCalledMoreAccurate) {
  const Page page = page_of(two_methods(answers(10, 20), answers(13, 20), 4));
  EXPECT_EQ(
      page.finding,
      "On these cases grammar is 4.00× as fast as baseline (95% interval 4.00 to 4.00); neither is shown "
      "to be more accurate.");
  EXPECT_THAT(page.explanation,
              HasSubstr("grammar gets 13 wholly right and baseline 10: a difference of +15.0 points"));
}

TEST(Finding, TheCostOfTheFasterMethodIsNotHiddenInEitherOrder) {
  const Page second = page_of(two_methods(answers(20, 20), answers(5, 20), 2));
  EXPECT_THAT(second.finding, AllOf(HasSubstr("grammar is 2.00×"), EndsWith("; baseline is more accurate.")));
  EXPECT_THAT(second.explanation, HasSubstr("−75.0 points"));
  const Page first = page_of(two_methods(answers(5, 20), answers(20, 20), 0.5));
  EXPECT_THAT(first.finding, AllOf(HasSubstr("baseline is 2.00×"), EndsWith("; grammar is more accurate.")));
  EXPECT_THAT(first.explanation,
              HasSubstr("baseline gets 5 wholly right and grammar 20: a difference of −75.0"));
}

TEST(Finding, AnIntervalAroundOneClaimsNoSpeedUp) {
  AuditedRun noisy = two_methods(answers(5, 10), answers(5, 10), 1);
  for (std::size_t i = 0; i < 10; ++i) noisy.run.rows[10 + i].latency_ms = i % 2 == 0 ? 4 : 24;
  EXPECT_THAT(page_of(noisy).finding, StartsWith("Neither grammar nor baseline is shown to be faster"));
}

TEST(Finding, ThreeCasesAreSaidToBeTooFew) {
  EXPECT_THAT(page_of(two_methods(answers(0, 3), answers(3, 3), 2)).finding,
              AllOf(StartsWith("On too few cases for an interval"), HasSubstr("neither is shown")));
}

TEST(Finding, ASpeedUpOverAnswersCutAtTheLimitSaysSo) {
  AuditedRun cut = two_methods(answers(5, 10), answers(5, 10), 9);
  cut.run.rows.front().finish_reason = "length";
  const Page page = page_of(cut);
  EXPECT_THAT(page.finding, HasSubstr("(!) token-limit"));
  EXPECT_THAT(page.warnings, Contains(HasSubstr("not a fair one")));
}

TEST(Finding, UnlikeCasesAreNotPooled) {
  AuditedRun unlike = two_methods(answers(6, 6), answers(6, 6), 2);
  unlike.run.suite.report_by_case = true;
  unlike.run.rows[6].latency_ms = 1;
  EXPECT_THAT(page_of(unlike).finding,
              StartsWith("Depending on the case, grammar was 2.00× to 10.00× as fast"));
}

TEST(Finding, TheChoiceMayCrossBothRunAndMethod) {
  std::vector runs = {two_methods(answers(5, 30), answers(6, 30), 5),
                      two_methods(answers(30, 30), answers(9, 30), 2)};
  runs[0].run.record.model.name = "org/small";
  runs[1].run.record.model.name = "org/large";
  const Page page = report_page(runs);
  EXPECT_THAT(page.finding, AllOf(HasSubstr("grammar (small) is 5.00× as fast as baseline (large)"),
                                  EndsWith("baseline (large) is more accurate.")));
  EXPECT_THAT(page.warnings, Contains(HasSubstr("run-to-run")));

  runs[1].run.record.route.timed_by = "client";
  EXPECT_THAT(report_page(runs).finding, HasSubstr("cannot be compared"));
}

TEST(Finding, AGapBetweenRunsThatDriftCouldMakeIsNoClaim) {
  std::vector runs(2, AuditedRun{run_answering(answers(5, 30)), {}});
  runs[1].run.record.model.name = "org/other";
  for (Row& row : runs[1].run.rows) *row.latency_ms *= 1.1;
  EXPECT_THAT(report_page(runs).finding, AllOf(StartsWith("Neither"), HasSubstr("1.10×")));
}

TEST(Finding, FailingTheSlowCasesDoesNotMakeAMethodTheFastest) {
  AuditedRun audited = two_methods(answers(30, 30), answers(0, 30), 1.2);
  audited.run.suite.settings.methods->emplace_back("constrained");
  for (Row row : run_answering(answers(30, 30)).rows) {
    row.method = "constrained";
    if (row.latency_ms > 12) fail_row(row);
    audited.run.rows.push_back(row);
  }
  EXPECT_THAT(page_of(audited).finding, HasSubstr("grammar is 1.20× as fast as baseline"));
}

TEST(Finding, RunsOnOtherPromptsAreNotCompared) {
  std::vector runs = {two_methods(answers(5, 10), answers(5, 10), 2),
                      two_methods(answers(5, 10), answers(5, 10), 50)};
  for (Row& row : runs[1].run.rows) row.input_sha256 = "other";
  const Page page = report_page(runs);
  EXPECT_THAT(page.finding, HasSubstr("grammar (run 1) is 2.00×"));
  EXPECT_THAT(page.warnings, Contains(HasSubstr("run 1 and run 2 are not compared")));
}

// The runs that a study compares across.
std::vector<std::pair<std::size_t, std::size_t>> pairs_of_runs(const std::vector<AuditedRun>& runs) {
  const Study study = study_runs(runs);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  pairs.reserve(study.matchups.size());
  for (const Matchup& matchup : study.matchups) {
    pairs.emplace_back(study.contenders[matchup.a].run, study.contenders[matchup.b].run);
  }
  return pairs;
}

TEST(Finding, PastSixRunsEachIsComparedWithTheFirstAndTheFinalistsWithEachOther) {
  std::vector runs(6, AuditedRun{run_answering(answers(10, 30)), {}});
  EXPECT_EQ(pairs_of_runs(runs).size(), 15);
  EXPECT_THAT(report_page(runs).warnings, Not(Contains(HasSubstr("with the first"))));

  runs.push_back({run_answering(answers(30, 30)), {}});
  runs[3].run.record.model.name = "org/quick";
  for (Row& row : runs[3].run.rows) *row.latency_ms /= 4;
  using testing::Pair;
  EXPECT_THAT(pairs_of_runs(runs), ElementsAre(Pair(0, 1), Pair(0, 2), Pair(0, 3), Pair(0, 4), Pair(0, 5),
                                               Pair(0, 6), Pair(3, 6)));
  const Page page = report_page(runs);
  EXPECT_THAT(page.finding, AllOf(HasSubstr("baseline (run 4) is 4.00× as fast as baseline (run 7)"),
                                  EndsWith("baseline (run 7) is more accurate.")));
  EXPECT_THAT(page.warnings, Contains(HasSubstr("each is compared with the first, run 1")));
}

TEST(ReportPage, ARunWithNoRowsOrOnlyFailuresStillHasOne) {
  AuditedRun broken{run_answering(answers(2, 6)), {}};
  for (Row& row : broken.run.rows) fail_row(row);
  EXPECT_THAT(to_html(page_of(broken)), AllOf(HasSubstr("failed every request"), Not(HasSubstr("nan%"))));
  broken.run.rows.clear();
  broken.run.sealed = false;
  EXPECT_THAT(to_html(page_of(broken)),
              AllOf(HasSubstr("Nothing has been measured"), HasSubstr("unfinished")));
}

TEST(ReportPage, NoLatencyLosesItsDotAndLongListsSayWhatTheyLeaveOut) {
  for (const std::size_t cases : {7, 400}) {
    AuditedRun audited = two_methods(answers(cases, cases), answers(0, cases), 2);
    fail_row(audited.run.rows.back());
    audited.run.rows.push_back(audited.run.rows.front());
    audited.run.rows.back().warmup = true;
    const Page page = page_of(audited);
    EXPECT_EQ(count_dots(find_chart(page, "Every request, by method")), (2 * cases) - 1);
    EXPECT_EQ(count_dots(find_chart(page, "Every request, by case")), (2 * cases) - 1);
    EXPECT_EQ(to_html(page).find("380 more changed cases are left out") != std::string::npos, cases == 400);
  }
}

TEST(ReportPage, CandidatesAreCountedFromEachCasesSchema) {
  AuditedRun audited = two_methods(answers(3, 3), answers(3, 3), 2);
  for (std::size_t i = 0; i < 3; ++i) {
    audited.run.suite.cases[i].schema = std::make_shared<const Json>(Json::parse(fmt::format(
        R"({{"type": "object", "required": ["x", "y"], "additionalProperties": false, "properties": {{
            "x": {{"type": "integer", "minimum": 1, "maximum": {}}}, "y": {{"type": "boolean"}}}}}})",
        3 + (5 * i))));
  }
  const Chart chart =
      find_chart(page_of(audited), "Latency against the number of candidates").value_or(Chart());
  // 5, 10 and 15 of 15 candidates; 10, 11 and 12 of 15 ms, on 960 units from the top.
  EXPECT_THAT(chart.paths, Contains(testing::FieldsAre("line baseline", "M1333 320L2667 256L4000 192")));
}

TEST(ChartAxis, TicksAreRoundAndEncloseTheValues) {
  EXPECT_THAT(tick_texts(Axis::spanning(400, 1790)), ElementsAre("0", "500", "1,000", "1,500", "2,000"));
  EXPECT_THAT(tick_texts(Axis::from_zero(2, true)), ElementsAre("0", "1", "2"));
  EXPECT_THAT(tick_texts(Axis::percent()), ElementsAre("0%", "20%", "40%", "60%", "80%", "100%"));
  const Axis wide = Axis::spanning(0.5, 700);
  EXPECT_THAT(tick_texts(wide), ElementsAre("0.1", "1", "10", "100", "1,000"));
  EXPECT_DOUBLE_EQ(wide.position(10), 0.5);
  EXPECT_EQ(Axis::spanning(0, 0).position(0), 0);
}

}  // namespace
}  // namespace assay
