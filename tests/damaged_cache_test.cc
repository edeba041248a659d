// A hub model whose files changed in the cache, at their old size.
#include <fstream>

#include "tests/support/http/fake_hub.h"
#include "tests/support/http/fake_inference.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::IsEmpty;

class DamagedCache : public testing::Test {
 protected:
  void SetUp() override {
    here.write("model/tokenizer.json", read_file(here / "model/tokenizer.json") + "\n");
    for (const fs::directory_entry& file : fs::directory_iterator(here / "model")) {
      hub.files[file.path().filename()] = read_file(file);
    }
    ASSERT_THAT(assay({"manifest", "org/model"}), exits(0));
  }

  CommandResult assay(const Words& arguments) const {
    return run_command({Words{program("assay")} + arguments,
                        {{"ASSAY_HOME", source_path("")},
                         {"HF_HUB_CACHE", here / "cache"},
                         {"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"},
                         {"HF_ENDPOINT", hub.server.url()},
                         {"HF_HUB_OFFLINE", offline ? "1" : "0"}},
                        here.path()},
                       Seconds(600));
  }

  CommandResult run(const std::string& model = "org/model") const {
    return assay({"run", "suite.json", "--model", model, "--route", "route.json"});
  }

  // Neither the size nor the time of the file shows it.
  static void overwrite(const fs::path& file, std::size_t at, const std::string& bytes) {
    const fs::file_time_type written = fs::last_write_time(file);
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(static_cast<std::streamoff>(at))
        << bytes;
    fs::last_write_time(file, written);
  }

  static void zero_8_kb(const fs::path& file) {
    overwrite(file, fs::file_size(file) / 2, std::string(8192, '\0'));
  }

  Workspace here;
  FakeHub hub;
  bool offline = false;
  fs::path snapshot = here / "cache/models--org--model/snapshots" / hub.commit;
};

TEST_F(DamagedCache, ZeroedWeightsAreNotRunAsTheirRevision) {
  zero_8_kb(snapshot / kShard);
  const auto refused =
      exits(2, kShard + std::string(" is changed"), hub.etag_of(kShard), "downloads them again");
  EXPECT_THAT(run(), refused);
  EXPECT_THAT(run("org/model@" + hub.commit), refused);
  EXPECT_THAT(run(snapshot), refused);
  offline = true;
  EXPECT_THAT(run(), refused);
  // As an older huggingface_hub leaves it.
  fs::remove_all(here / "cache/models--org--model/.assay");
  EXPECT_THAT(run(), refused);
  EXPECT_THAT(here.runs(), IsEmpty());
  EXPECT_THAT(here.request_log(), IsEmpty());

  offline = false;
  fs::remove(snapshot / kShard);
  ASSERT_THAT(run(), exits(0));
  EXPECT_EQ(read_json_file(here.only_run() / "run.json")["model"]["files"][kShard]["sha256"],
            hub.etag_of(kShard));
}

TEST_F(DamagedCache, NoOtherCommandPassesThemOffEither) {
  zero_8_kb(snapshot / kShard);
  EXPECT_THAT(assay({"bundle", "org/model", "--out", "bundle"}), exits(2, kShard));
  EXPECT_FALSE(fs::exists(here / "bundle"));
  EXPECT_THAT(
      assay({"golden", "record", "--model", "org/model", "--route", "route.json", "--out", "golden.json"}),
      exits(2, kShard));
  const CommandResult manifest = assay({"manifest", "org/model"});
  ASSERT_THAT(manifest, exits(0, kShard + std::string(" is changed")));
  EXPECT_EQ(Json::parse(manifest.output)["revision"], nullptr);
}

TEST_F(DamagedCache, ASmallFileIsHeldToItsGitHash) {
  offline = true;
  for (const std::string name : {"tokenizer.json", "config.json", "model.safetensors.index.json"}) {
    // It stays the same JSON, so nothing but its hash can tell.
    const std::size_t space = hub.files.at(name).find_first_of(" \n");
    overwrite(snapshot / name, space, "\t");
    EXPECT_THAT(run(), exits(2, name + " is changed", hub.etag_of(name)));
    overwrite(snapshot / name, 0, hub.files.at(name));
  }
  write_file_atomically(snapshot / "chat_template.jinja", "{{ messages }}");
  EXPECT_THAT(assay({"freeze", "suite.json", "--model", "org/model", "--out", "frozen.json"}),
              exits(2, "chat_template.jinja is extra"));
  fs::remove(snapshot / "chat_template.jinja");
  EXPECT_THAT(run(), exits(0));
}

TEST_F(DamagedCache, ARunnersOwnCopyIsHeldToTheHubToo) {
  Json route = read_json_file(here / "route.json");
  route["model_path"] = (here / "model").string();
  here.write_json("route.json", route);
  fs::remove(snapshot / kShard);
  here.write("model/README.md", "Its own card.");
  EXPECT_THAT(run(), exits(0));
  zero_8_kb(here / "model" / kShard);
  EXPECT_THAT(run(), exits(2, "the runner loaded", kShard + std::string(" is changed")));
}

TEST_F(DamagedCache, AServerMayHoldOtherWeightsButNotTheDamagedOnes) {
  FakeInference fake;
  const auto serve = [&](const fs::path& weights) {
    here.write_json("route.json", {{"name", "served"},
                                   {"kind", "completions"},
                                   {"url", fake.server.url()},
                                   {"weights", weights.string()},
                                   {"settings", {{"methods", Words{"baseline"}}}}});
    return run();
  };
  zero_8_kb(here / "model" / kShard);
  EXPECT_THAT(serve(here / "model"), exits(0));
  zero_8_kb(snapshot / kShard);
  EXPECT_THAT(serve(snapshot), exits(2, kShard + std::string(" is changed")));
}

}  // namespace
}  // namespace assay
