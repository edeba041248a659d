// A campaign that is started again after a file changed under its old path.
#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "harness/record/run.h"
#include "tests/support/http/fake_hub.h"
#include "tests/support/http/fake_inference.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

constexpr const char* kSshThatCanBeDown = R"(#!/bin/sh
if [ -e "$0.down" ]; then echo "ssh: connect to host far port 22: Connection refused" >&2; exit 255; fi
for line; do :; done
exec sh -c "$line"
)";

class CampaignInputs : public testing::Test {
 protected:
  CampaignInputs() { list_models({"model"}); }

  void list_models(const Words& models) const {
    here.write_json("study.json", {{"name", "study"},
                                   {"suites", Words{"suite.json"}},
                                   {"models", models},
                                   {"routes", Words{"route.json"}},
                                   {"settings", {{"methods", Words{"baseline"}}}}});
  }

  void change_route(const Json& patch) const {
    Json route = read_json_file(here / "route.json");
    route.merge_patch(patch);
    here.write_json("route.json", route);
  }

  // Twice gives the old file back. Neither its size nor its time changes.
  void flip_last_byte(const fs::path& relative) const {
    const fs::path file = here.path() / relative;
    const fs::file_time_type written = fs::last_write_time(file);
    std::string bytes = read_file(file);
    bytes.back() = static_cast<char>(~bytes.back());
    write_file_atomically(file, bytes);
    fs::last_write_time(file, written);
  }

  void append(const std::string& relative, const std::string& text) const {
    here.write(relative, read_file(here / relative) + text);
  }

  CommandResult campaign(const Words& more = {}) const {
    return here.assay(Words{"campaign", "study.json"} + more);
  }

  // One start makes one more run, and the next makes none.
  void expect_one_cell_runs_again(const Words& more = {}) const {
    const std::size_t before = here.runs().size();
    EXPECT_THAT(campaign(more), exits(0, "1 to run"));
    EXPECT_THAT(campaign(more), exits(0, "0 to run"));
    EXPECT_THAT(here.runs(), SizeIs(before + 1));
  }

  Workspace here;
  const fs::path weights = fs::path("model") / kShard;
};

TEST_F(CampaignInputs, OtherWeightsAtTheSamePathAreNotComplete) {
  fs::copy(here / "model", here / "other");
  list_models({"model", "other"});
  ASSERT_THAT(campaign(), exits(0));
  flip_last_byte(weights);
  EXPECT_THAT(campaign({"--dry-run"}), exits(0, "1 complete", "1 pending"));
  const CommandResult again = campaign({"--json"});
  ASSERT_THAT(again, exits(0, "1 to run", std::string("the model changed (") + kShard));
  const fs::path run = here / Json::parse(again.output)["cells"][0]["run"].get<std::string>();
  EXPECT_EQ(read_run_record(run).model.files.at(kShard).sha256, sha256(read_file(here.path() / weights)));
  EXPECT_THAT(campaign(), exits(0, "0 to run"));
  EXPECT_THAT(here.runs(), SizeIs(3));
}

TEST_F(CampaignInputs, ACellThatIsToRunAgainHasNoFailedRequestsYet) {
  here.script({{"fault", "error"}, {"fault_on", Json::array({8})}});
  ASSERT_THAT(campaign(), exits(3, "1 request failed"));
  flip_last_byte(weights);
  const CommandResult plan = campaign({"--dry-run"});
  EXPECT_THAT(plan, exits(0, "1 pending"));
  EXPECT_THAT(plan.output, testing::Not(HasSubstr("request failed")));
}

TEST_F(CampaignInputs, NorAreAnotherTokenizerConfigOrTemplate) {
  ASSERT_THAT(campaign(), exits(0));
  append("model/tokenizer.json", "\n");
  expect_one_cell_runs_again();
  append("model/config.json", "\n");
  expect_one_cell_runs_again();
  here.write("model/chat_template.jinja", "{% for message in messages %}{{ message.content }}{% endfor %}");
  expect_one_cell_runs_again();
}

TEST_F(CampaignInputs, ANewCardOrDeletedWeightsLeaveACellComplete) {
  here.write("model/README.md", "First words.");
  ASSERT_THAT(campaign(), exits(0));
  here.write("model/README.md", "Better words.");
  EXPECT_THAT(campaign(), exits(0, "0 to run"));
  fs::remove(here.path() / weights);
  EXPECT_THAT(campaign(), exits(0, "0 to run"));
}

TEST_F(CampaignInputs, AFinalRunOfOtherWeightsIsSupersededAlsoWhenTheOldOnesComeBack) {
  ASSERT_THAT(campaign({"--final"}), exits(0));
  for (int flips = 0; flips < 2; ++flips) {
    flip_last_byte(weights);
    expect_one_cell_runs_again({"--final"});
    EXPECT_THAT(here.assay({"audit"}), exits(0));
  }
  EXPECT_THAT(read_file(here / "final/TABLES.md"), HasSubstr("the model changed"));
}

TEST_F(CampaignInputs, AnInterruptedRunOfOtherWeightsIsAbandoned) {
  ASSERT_THAT(campaign({"--final"}), exits(0));
  const fs::path partial = here.only_run();
  unseal(partial, 4);
  flip_last_byte(weights);
  expect_one_cell_runs_again({"--final"});
  EXPECT_THAT(read_rows(partial), SizeIs(4));
  EXPECT_THAT(read_run_record(partial).sittings.back().stopped_by.value_or(""),
              HasSubstr("abandoned: the model changed"));
  EXPECT_THAT(here.assay({"audit"}), exits(0));
}

TEST_F(CampaignInputs, AServersOtherGgufOrTokenizerRunsAgain) {
  FakeInference fake;
  here.write("model.gguf", "GGUF one");
  here.write_json(
      "route.json",
      {{"name", "served"}, {"kind", "llama.cpp"}, {"url", fake.server.url()}, {"weights", "model.gguf"}});
  ASSERT_THAT(campaign(), exits(0));
  flip_last_byte("model.gguf");
  expect_one_cell_runs_again();
  append("model/tokenizer.json", "\n");
  expect_one_cell_runs_again();
}

TEST_F(CampaignInputs, AFileThatOnlyTheLaunchCommandNamesMakesAnotherCell) {
  here.write("adapter.gguf", "GGUF one");
  here.write("server.log", "");
  here.write_json(
      "route.json",
      {{"name", "served"},
       {"kind", "llama.cpp"},
       {"url", "http://127.0.0.1:1"},
       {"launch", {{"argv", Words{"server", "--lora=adapter.gguf", "--log-file", "server.log"}}}}});
  const auto id = [&] {
    return Json::parse(campaign({"--dry-run", "--json"}).output).at("cells").at(0).at("id");
  };
  const Json first = id();
  append("server.log", "started");
  EXPECT_EQ(id(), first);
  flip_last_byte("adapter.gguf");
  EXPECT_NE(id(), first);
}

TEST_F(CampaignInputs, AFarRunnersOtherCopyRunsAgainOnceItsHostCanSay) {
  fs::permissions(here.write("bin/ssh", kSshThatCanBeDown), fs::perms::owner_all);
  fs::copy(here / "model", here / "copy");
  for (const fs::directory_entry& file : fs::directory_iterator(here / "copy")) {
    const fs::path name = file.path().filename();
    if (name.string().starts_with("model")) fs::remove(here / "model" / name);
  }
  change_route({{"prefix", Words{here / "bin/ssh", "far"}}, {"model_path", (here / "copy").string()}});
  ASSERT_THAT(campaign(), exits(0));
  flip_last_byte(fs::path("copy") / kShard);
  here.write("bin/ssh.down", "");
  EXPECT_THAT(campaign(), exits(0, "0 to run", "cannot say", "Connection refused"));
  fs::remove(here / "bin/ssh.down");
  expect_one_cell_runs_again();
}

TEST_F(CampaignInputs, ABranchThatMovedOnTheHubRunsAgain) {
  FakeHub hub;
  list_models({"org/model"});
  const auto publish_and_start = [&] {
    for (const fs::directory_entry& file : fs::directory_iterator(here / "model")) {
      hub.files[file.path().filename()] = read_file(file);
    }
    return run_command({{program("assay"), "campaign", "study.json"},
                        {{"ASSAY_HOME", source_path("")},
                         {"HF_HUB_CACHE", here / "cache"},
                         {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"},
                         {"HF_ENDPOINT", hub.server.url()},
                         {"HF_HUB_OFFLINE", "0"}},
                        here.path()},
                       Seconds(600));
  };
  ASSERT_THAT(publish_and_start(), exits(0));
  flip_last_byte(weights);
  hub.commit = std::string(40, 'b');
  EXPECT_THAT(publish_and_start(), exits(0, "1 to run", "the model changed (revision)"));
  EXPECT_THAT(publish_and_start(), exits(0, "0 to run"));
  EXPECT_THAT(here.runs(), SizeIs(2));
}

TEST_F(CampaignInputs, AnotherTableOfCasesRunsAgain) {
  Json suite = small_suite();
  suite["cases"] = "cases.csv";
  here.write_json("suite.json", suite);
  here.write("cases.csv", "text,topic,urgent\nI was charged twice!,billing,true\n");
  ASSERT_THAT(campaign(), exits(0));
  here.write("cases.csv", replace_all(read_file(here / "cases.csv"), "twice", "again"));
  expect_one_cell_runs_again();
}

}  // namespace
}  // namespace assay
