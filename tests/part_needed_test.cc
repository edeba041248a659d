// What the program tells the launcher to build.
#include "tests/support/run_command.h"
#include "tests/workspace.h"

namespace assay {
namespace {

class PartNeeded : public testing::Test {
 protected:
  void SetUp() override {
    here.write_json("server.json", {{"name", "s"}, {"kind", "chat"}, {"url", "http://127.0.0.1:9"}});
    here.write_json("python.json", {{"name", "p"}, {"kind", "transformers"}});
    here.write_json("far.json", {{"name", "f"}, {"kind", "libtorch"}, {"prefix", {"ssh", "far"}}});
  }

  std::string part(const Words& arguments) const {
    return run_command({.argv = Words{program("assay")} + arguments,
                        .environment = {{"ASSAY_ASK_PART", "1"}},
                        .folder = here.path()},
                       Seconds(60))
        .output;
  }

  Workspace here;
};

TEST_F(PartNeeded, OnlyARouteToTheBuiltRunnerNeedsItAndNothingIsRun) {
  for (const Words& command :
       {Words{"run", "suite.json"}, Words{"doctor"}, Words{"decide", "--suite", "suite.json"},
        Words{"golden", "record", "--out", "g.json"}, Words{"golden", "check", "g.json"}}) {
    SCOPED_TRACE(command.front());
    EXPECT_EQ(part(command), "runner\n");
    EXPECT_EQ(part(command + Words{"--route", "far.json"}), "runner\n");
    for (const char* route : {"server.json", "python.json", "route.json"}) {
      EXPECT_EQ(part(command + Words{"--route", route}), "harness\n") << route;
    }
  }
  EXPECT_EQ(part({"freeze", "suite.json", "--model", "model", "--out", "frozen.json"}), "harness\n");
  EXPECT_FALSE(fs::exists(here / "exploratory") || fs::exists(here / "frozen.json"));
}

TEST_F(PartNeeded, ACampaignNeedsItIfAnyCellDoes) {
  here.write_json("c.json", {{"name", "c"}, {"suites", {"suite.json"}}, {"routes", {"server.json"}}});
  EXPECT_EQ(part({"campaign", "c.json"}), "harness\n");
  here.write_json("c.json",
                  {{"name", "c"}, {"suites", {"suite.json"}}, {"routes", Words{"server.json", "far.json"}}});
  EXPECT_EQ(part({"campaign", "c.json"}), "runner\n");
}

TEST_F(PartNeeded, AResumedRunGoesByItsRecordUnlessARouteIsGiven) {
  const fs::path run = here.finished_run();
  Json record = read_json_file(run / "run.json");
  record["route"]["definition"] = nullptr;
  write_file_atomically(run / "run.json", dump_indented(record));
  EXPECT_EQ(part({"run", "--resume", run}), "runner\n");
  EXPECT_EQ(part({"run", "--resume", run, "--route", "server.json"}), "harness\n");
}

}  // namespace
}  // namespace assay
