// `assay report` on the fake runner. harness/report/ tests what the page says.
#include "harness/base/strings.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ReportCommand : public testing::Test {
 protected:
  CommandResult report(const Words& more = {}) const {
    return here.assay(Words{"report", "--out", "pages/report.html"} + more);
  }
  std::string page() const { return read_file(here / "pages/report.html"); }

  Workspace here;
};

TEST_F(ReportCommand, TheSameRunGivesTheSameBytesWhereverItLies) {
  const fs::path run = here.finished_run();
  ASSERT_THAT(report(), exits(0, "report: pages/report.html"));
  const std::string first = page();
  EXPECT_THAT(first, AllOf(HasSubstr("Audit passed"), HasSubstr("A reliability diagram"),
                           HasSubstr("Commonest confusions"), HasSubstr("I was charged twice!"),
                           Not(HasSubstr(here.path().string()))));
  const TempFolder elsewhere;
  fs::copy(here / "exploratory", elsewhere / "exploratory", fs::copy_options::recursive);
  ASSERT_THAT(report({"--root", elsewhere.path().string(), run.filename().string(), "latest"}), exits(0));
  EXPECT_EQ(page(), first);
}

TEST_F(ReportCommand, AnEditedRunIsShownAsFailingWithoutItsPath) {
  const fs::path run = here.finished_run();
  const std::string rows = read_file(run / "rows.jsonl");
  fs::remove(run / "rows.jsonl");
  write_file_atomically(run / "rows.jsonl",
                        replace_all(rows, R"("answer_correct":false)", R"("answer_correct":true)"));
  const CommandResult result = report({run.string(), "--json"});
  ASSERT_THAT(result, exits(0, "warning: Audit failed"));
  EXPECT_EQ(Json::parse(result.output)["audit_passed"], false);
  EXPECT_THAT(page(), AllOf(HasSubstr("Audit failed: rows.jsonl"), Not(HasSubstr("Audit passed")),
                            Not(HasSubstr(here.path().string()))));
}

TEST_F(ReportCommand, OverwritesNothingButAReport) {
  const fs::path run = here.finished_run();
  here.write("pages/report.html", "<html>mine</html>");
  EXPECT_THAT(report(), exits(2, "is not an assay report"));
  EXPECT_EQ(page(), "<html>mine</html>");
  EXPECT_THAT(here.assay({"report", "--out", "pages"}), exits(2, "is a folder"));
  EXPECT_THAT(here.assay({"report", "--out", (run / "r.html").string()}), exits(2, "inside a run's folder"));
  EXPECT_THAT(here.assay({"report"}), exits(2, "--out report.html"));
}

TEST_F(ReportCommand, WithoutARunWritesNothing) {
  EXPECT_THAT(report(), exits(2));
  EXPECT_FALSE(fs::exists(here / "pages"));
}

TEST_F(ReportCommand, ManyRunsAreReadInOrderAndTheFirstFaultIsTheOneTold) {
  const fs::path first = here.finished_run();
  Words arguments = {first, first};
  for (int copy = 2; copy <= 9; ++copy) {
    fs::copy(first, here / std::to_string(copy), fs::copy_options::recursive);
    arguments.push_back(here / std::to_string(copy));
  }
  EXPECT_THAT(report(arguments), exits(0, "each is compared with the first, run 1"));
  EXPECT_THAT(page(), AllOf(HasSubstr("run 9"), Not(HasSubstr("run 10"))));

  for (const char* record : {"3/run.json", "8/run.json"}) here.write(record, "{");
  EXPECT_THAT(report(arguments), exits(2, "/3 cannot be read as a run"));
}

}  // namespace
}  // namespace assay
