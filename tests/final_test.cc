// `assay run --final`: an author cannot publish the better of two runs by accident.
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class FinalRun : public testing::Test {
 protected:
  Workspace here;
};

TEST_F(FinalRun, TakesTheWholeSuiteAsItAsks) {
  EXPECT_THAT(here.run({"--final", "--limit", "2"}), exits(2, "2 of its 3 cases"));
  EXPECT_THAT(here.run({"--final", "--cases", "late"}), exits(2, "1 of its 3 cases"));
  EXPECT_THAT(here.run({"--final", "--repeats", "1"}), exits(2, "1 of its 2 repeats"));
  EXPECT_THAT(here.run({"--final", "--warmups", "0"}), exits(2, "warm-ups"));
  EXPECT_THAT(here.runs(), IsEmpty());
  EXPECT_EQ(here.finished_run({"--final", "--repeats", "3"}).parent_path(), here / "final/small");
}

TEST_F(FinalRun, ASecondOneWithTheSameKeyIsRefused) {
  const fs::path first = here.finished_run({"--final"});
  EXPECT_THAT(here.run({"--final", "--threads", "2"}), exits(2, first.filename().string(), "--supersede"));
  EXPECT_THAT(here.request_log(), SizeIs(18));

  fs::rename(here / "model", here / "renamed");
  EXPECT_THAT(here.assay({"run", "suite.json", "--model", "renamed", "--route", "route.json", "--final"}),
              exits(2, "--supersede"));
}

TEST_F(FinalRun, AnInterruptedOneCountsToo) {
  unseal(here.finished_run({"--final"}), 7);
  EXPECT_THAT(here.run({"--final"}), exits(2, "--resume", "--supersede"));
}

TEST_F(FinalRun, EachPartOfTheKeyMakesAnotherFinal) {
  here.finished_run({"--final"});
  for (const Words& setting : std::vector<Words>{{"--label", "other"},
                                                 {"--dtype", "float16"},
                                                 {"--attention", "eager"},
                                                 {"--kernels", "reference"},
                                                 {"--candidate-encoding", "split"},
                                                 {"--prefix-cache"}}) {
    EXPECT_THAT(here.run(setting + Words{"--final"}), exits(0));
  }
}

TEST_F(FinalRun, SupersedingKeepsTheOldRunAndRecordsTheReason) {
  const fs::path first = here.finished_run({"--final"});
  const std::string hashes = read_file(first / "SHA256SUMS");
  const fs::path second = here.finished_run({"--final", "--supersede", "a build was running"});
  EXPECT_EQ(read_file(first / "SHA256SUMS"), hashes);
  const Json supersedes = read_json_file(second / "run.json")["supersedes"];
  EXPECT_EQ(supersedes["runs"], Json::array({first.filename().string()}));
  EXPECT_EQ(supersedes["reason"], "a build was running");
  EXPECT_THAT(here.run({"--final"}), exits(2, second.filename().string()));
}

TEST_F(FinalRun, SupersedeNeedsAFinalAReasonAndARunToReplace) {
  EXPECT_THAT(here.run({"--supersede", "why"}), exits(2, "--final"));
  EXPECT_THAT(here.run({"--final", "--supersede", " "}), exits(2, "reason"));
  EXPECT_THAT(here.run({"--final", "--supersede", "why"}), exits(2, "no final run"));
  EXPECT_FALSE(fs::exists(here / "final"));
}

TEST_F(FinalRun, OfTwoThatStartTogetherOneIsRefused) {
  const auto one = here.start_assay(Workspace::fake_run({"--final"}));
  const auto other = here.start_assay(Workspace::fake_run({"--final"}));
  EXPECT_THAT((std::vector{one->stop(Seconds(120)), other->stop(Seconds(120))}),
              testing::UnorderedElementsAre(0, 2));
  EXPECT_THAT(here.runs(), SizeIs(1));
}

TEST_F(FinalRun, NothingPromotesAnExploratoryRun) {
  const fs::path run = here.finished_run();
  unseal(run, 17);
  EXPECT_THAT(here.assay(Workspace::fake_resume(run) + Words{"--final"}), exits(2));
  EXPECT_FALSE(fs::exists(here / "final"));
}

}  // namespace
}  // namespace assay
