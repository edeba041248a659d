// `assay manifest` and `assay bundle`, and how `assay run` holds a model to its manifest.
#include <fmt/format.h>

#include "tests/workspace.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kCommit = "0123456789abcdef0123456789abcdef01234567";

void change_last_byte(const fs::path& file) {
  std::string bytes = read_file(file);
  bytes.back() = static_cast<char>(bytes.back() + 1);
  write_file_atomically(file, bytes);
}

class ManifestCommand : public testing::Test {
 protected:
  void SetUp() override { ASSERT_THAT(here.assay({"manifest", "model", "--out", "m.json"}), exits(0)); }

  Workspace here;
};

TEST_F(ManifestCommand, PrintsTheSameBytesThatItWrites) {
  const CommandResult result = here.assay({"manifest", here / "model/"});
  EXPECT_EQ(result.output, read_file(here / "m.json"));
  const Json manifest = Json::parse(result.output);
  EXPECT_EQ(manifest["model"], "model");
  EXPECT_EQ(manifest["revision"], nullptr);
  EXPECT_EQ(manifest["files"].size(), 7U);
  EXPECT_THAT(here.assay({"manifest", "model", "--check", "m.json"}), exits(0, "ok: 7 files"));
}

TEST_F(ManifestCommand, HashesASingleFile) {
  here.write("files/m.gguf", "abc");
  ASSERT_THAT(here.assay({"manifest", "files/m.gguf", "--out", "gguf.json"}), exits(0));
  // The digest of "abc" is from FIPS 180-2.
  EXPECT_EQ(read_json_file(here / "gguf.json"),
            Json::parse(R"({"model": "m.gguf", "revision": null, "files": {
    "m.gguf": {"size_bytes": 3, "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}})"));
  EXPECT_THAT(here.assay({"manifest", "files", "--check", "gguf.json"}), exits(0));
  here.write("files/m.gguf", "abd");
  EXPECT_THAT(here.assay({"manifest", "files/m.gguf", "--check", "gguf.json"}),
              exits(1, "m.gguf is changed"));
}

TEST_F(ManifestCommand, NeverOverwrites) {
  here.write("m.json", "mine");
  EXPECT_THAT(here.assay({"manifest", "model", "--out", "m.json"}), exits(2, "m.json already exists"));
  EXPECT_EQ(read_file(here / "m.json"), "mine");
}

TEST_F(ManifestCommand, ACheckNamesEachChangedMissingAndExtraFile) {
  change_last_byte(here / "model/model-00001-of-00002.safetensors");
  fs::remove(here / "model" / kShard);
  here.write("model/chat_template.jinja", "{{ messages }}");
  here.write("model/notes.txt", "");
  const CommandResult result = here.assay({"manifest", "model", "--check", "m.json", "--json"});
  ASSERT_THAT(result, exits(1));
  const Json verdict = Json::parse(result.output);
  EXPECT_EQ(verdict["ok"], false);
  EXPECT_THAT(verdict["failures"].get<Words>(),
              ElementsAre(StartsWith("chat_template.jinja is extra"),
                          StartsWith("model-00001-of-00002.safetensors is changed"),
                          "model-00002-of-00002.safetensors is missing"));
  EXPECT_THAT(verdict["notes"].get<Words>(), ElementsAre(testing::EndsWith("not checked: notes.txt")));
}

TEST_F(ManifestCommand, ADamagedIndexFailsTheCheckAndADamagedManifestIsBadInput) {
  here.write("model/model.safetensors.index.json", "{");
  EXPECT_THAT(here.assay({"manifest", "model", "--check", "m.json"}), exits(1, "index.json is changed"));
  here.write("m.json", "{");
  EXPECT_THAT(here.assay({"manifest", "model", "--check", "m.json"}), exits(2, "m.json"));
}

TEST_F(ManifestCommand, ExportsARunsInventoryWithEachComponentOnce) {
  const fs::path run = here.finished_run();
  EXPECT_THAT(here.assay({"manifest", run}), exits(2, "--cyclonedx"));
  Json record = read_json_file(run / "run.json");
  record["model"].update({{"name", "org/tiny"}, {"revision", kCommit}});
  record["harness"]["software"].merge_patch(Json::parse(R"({"libraries": ["libc.so.6"], "packages": [
    {"kind": "cargo", "name": "wasi", "version": "0.11.1+wasi-1", "build": ""},
    {"kind": "conda", "name": "fmt", "version": "12.1.0", "build": "hff5e90c_0"}]})"));
  record["runner"]["software"].merge_patch(Json::parse(R"({"libraries": ["libc.so.6"], "packages": [
    {"kind": "conda", "name": "fmt", "version": "12.1.0", "build": "hff5e90c_0"},
    {"kind": "pypi", "name": "Typing_Extensions", "version": "4.15", "build": ""}]})"));
  write_file_atomically(run / "run.json", dump_indented(record));

  const CommandResult result = here.assay({"manifest", run, "--cyclonedx"});
  ASSERT_THAT(result, exits(0));
  EXPECT_EQ(result.output, here.assay({"manifest", "latest", "--cyclonedx"}).output);
  const Json bom = Json::parse(result.output);
  EXPECT_EQ(bom["specVersion"], "1.6");
  EXPECT_FALSE(bom.contains("serialNumber"));
  Words references;
  for (const Json& component : bom["components"])
    references.push_back(component["bom-ref"].get<std::string>());
  ASSERT_THAT(references,
              ElementsAre("harness", "runner", "model", "loaded:libc.so.6", "pkg:cargo/wasi@0.11.1%2Bwasi-1",
                          "pkg:conda/fmt@12.1.0?build=hff5e90c_0", "pkg:pypi/typing-extensions@4.15"));
  EXPECT_THAT(bom["dependencies"][1]["dependsOn"].get<Words>(),
              ElementsAre(references[3], references[5], references[6]));
  const Json& model = bom["components"][2];
  EXPECT_EQ(model["type"], "machine-learning-model");
  EXPECT_EQ(model["purl"], fmt::format("pkg:huggingface/org/tiny@{}", kCommit));
  const Json files = read_json_file(here / "m.json")["files"];
  EXPECT_EQ(model["components"].size(), files.size());
  for (const Json& file : model["components"]) {
    EXPECT_EQ(file["hashes"][0]["content"], files.at(file["name"].get<std::string>())["sha256"]);
  }
}

// The tiny model as org/tiny in a cache, pinned by a manifest in an ASSAY_HOME of its own.
class PinnedModel : public testing::Test {
 protected:
  void SetUp() override {
    here.write("model/README.md", "---\nlicense: mit\n---\n");
    make_folders(snapshot);
    fs::copy(here / "model", snapshot);
    ASSERT_THAT(assay({"manifest", name, "--out", "manifests/org--tiny.json"}), exits(0));
  }

  CommandResult assay(const Words& arguments) const {
    return run_command(
        {Words{program("assay")} + arguments,
         {{"ASSAY_HOME", here.path()}, {"HF_HUB_CACHE", here / "cache"}, {"HF_HUB_OFFLINE", "1"}},
         here.path()},
        Seconds(600));
  }

  CommandResult run(const std::string& model) const {
    return assay({"run", "suite.json", "--model", model, "--route", "route.json"});
  }

  void expect_refusal(const std::string& model, const testing::Matcher<const CommandResult&>& matcher) const {
    EXPECT_THAT(run(model), matcher);
    EXPECT_FALSE(fs::exists(here / "exploratory"));
    EXPECT_THAT(here.request_log(), IsEmpty());
  }

  void change_route(const Json& patch) const {
    Json route = read_json_file(here / "route.json");
    route.merge_patch(patch);
    here.write_json("route.json", route);
  }

  // Made afresh.
  fs::path bundle() const {
    fs::remove_all(here / "bundle");
    EXPECT_THAT(assay({"bundle", name, "--out", "bundle"}), exits(0, "no licence file", "the licence mit"));
    return here / "bundle";
  }

  Workspace here;
  std::string name = fmt::format("org/tiny@{}", kCommit);
  fs::path snapshot = here / "cache/models--org--tiny/snapshots" / kCommit;
};

TEST_F(PinnedModel, RunsWithoutItsModelCard) {
  fs::remove(snapshot / "README.md");
  ASSERT_THAT(run(name), exits(0));
  EXPECT_EQ(read_json_file(here.only_run() / "run.json")["settings"]["model"], name);
}

TEST_F(PinnedModel, AChangedWeightIsRefusedWithTheRemedy) {
  change_last_byte(snapshot / kShard);
  expect_refusal(name,
                 exits(2, kShard + std::string(" is changed"), snapshot.string(), "downloads them again"));
  EXPECT_THAT(assay({"bundle", name, "--out", "bundle"}), exits(2, kShard));
  EXPECT_FALSE(fs::exists(here / "bundle"));
}

TEST_F(PinnedModel, ChangedFilesAreNotHashedUnderThePinnedRevision) {
  change_last_byte(snapshot / kShard);
  const CommandResult result = assay({"manifest", name});
  ASSERT_THAT(result, exits(0, kShard + std::string(" is changed")));
  EXPECT_EQ(Json::parse(result.output)["revision"], nullptr);
}

TEST_F(PinnedModel, ADamagedTokenizerIsNamedBeforeItIsParsed) {
  fs::resize_file(snapshot / "tokenizer.json", 100);
  expect_refusal(name, exits(2, "tokenizer.json is changed"));
}

TEST_F(PinnedModel, AMissingGenerationConfigOrAnAddedTemplateIsRefused) {
  fs::remove(snapshot / "generation_config.json");
  write_file_atomically(snapshot / "chat_template.jinja", "{{ messages }}");
  expect_refusal(snapshot, exits(2, "generation_config.json is missing", "chat_template.jinja is extra"));
}

TEST_F(PinnedModel, ARunnerThatFailsToStartIsExplainedOnlyByRealDamage) {
  change_route({{"command", Words{"false"}}});
  expect_refusal(name, exits(3, "runner died"));
  fs::resize_file(snapshot / kShard, 100);
  expect_refusal(name, exits(2, kShard + std::string(" is changed: it has 100 bytes")));
}

TEST_F(PinnedModel, AFarRunnerNeedsNoWeightsHereAndItsOwnAreChecked) {
  change_route({{"model_path", (here / "model").string()}});
  fs::remove(snapshot / kShard);
  fs::remove(here / "model/README.md");
  const std::string weights = read_file(here / "model" / kShard);
  change_last_byte(here / "model" / kShard);
  expect_refusal(name, exits(2, "the runner loaded", kShard + std::string(" is changed")));
  write_file_atomically(here / "model" / kShard, weights);
  EXPECT_THAT(run(name), exits(0));
}

TEST_F(PinnedModel, ItsBundleRunsUnderItsNameAndResumesOnlyWithTheFolder) {
  EXPECT_EQ(read_file(bundle() / "BASE_MODEL_MANIFEST.json"), read_file(here / "manifests/org--tiny.json"));
  fs::remove_all(here / "cache");
  here.write("bundle/.DS_Store", "");
  ASSERT_THAT(run("bundle"), exits(0));
  const fs::path folder = here.only_run();
  const Json record = read_json_file(folder / "run.json");
  EXPECT_EQ(record["model"]["name"], "org/tiny");
  EXPECT_EQ(record["model"]["revision"], kCommit);
  EXPECT_EQ(record["settings"]["model"], "$MODEL");

  unseal(folder, 8);
  const Words resume = {"run", "--resume", folder, "--route", "route.json"};
  EXPECT_THAT(assay(resume), exits(2, "--model"));
  EXPECT_THAT(assay(resume + Words{"--model", "bundle"}), exits(0));
}

TEST_F(PinnedModel, AnyChangedOrMissingFileOfItsBundleIsRefused) {
  for (const fs::directory_entry& entry : fs::directory_iterator(snapshot)) {
    const std::string file = entry.path().filename();
    change_last_byte(bundle() / file);
    expect_refusal("bundle", exits(2, file + " is changed"));
    fs::remove(here / "bundle" / file);
    expect_refusal("bundle", exits(2, file + " is missing"));
  }
}

TEST_F(PinnedModel, AFileAddedToItsBundleIsRefused) {
  for (const std::string file : {"chat_template.jinja", "model.safetensors", "adapter_model.safetensors"}) {
    write_file_atomically(bundle() / file, "added");
    expect_refusal("bundle", exits(2, file + " is extra"));
  }
}

TEST_F(PinnedModel, ABundleWithOtherWeightsCannotClaimItsRevision) {
  change_last_byte(bundle() / kShard);
  Json forged = Json::parse(assay({"manifest", "bundle"}).output);
  EXPECT_EQ(forged["model"], "bundle");
  forged.update({{"model", "org/tiny"}, {"revision", kCommit}});
  here.write_json("bundle/BASE_MODEL_MANIFEST.json", forged);
  expect_refusal("bundle", exits(2, "claims to describe", kShard));
}

}  // namespace
}  // namespace assay
