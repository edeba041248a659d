#include "harness/hub/model_source.h"

#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/hub/hub_fixture_test.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view kPinnedCommit = "12fd25f77366fa6b3b4b768ec3050bf629380bac";

class ModelSource : public testing::Test, public HubFixture {
 protected:
  void shard_the_weights() {
    hub.files.erase("model.safetensors");
    hub.files["model.safetensors.index.json"] =
        R"({"weight_map": {"a": "a 1.safetensors", "b": "w/b.safetensors"}})";
    hub.files["a 1.safetensors"] = "first";
    hub.files["w/b.safetensors"] = "second";
    hub.files["model-00009-of-00009.safetensors"] = "not in the index";
  }
  void answer_all_with(const ServedReply& fixed) {
    hub.tamper = [fixed](const ServedRequest&, ServedReply& reply) { reply = fixed; };
  }
  std::string at_commit() const { return "org/model@" + hub.commit; }
};

TEST_F(ModelSource, TheCacheIsLaidOutAsHuggingFaceDoes) {
  const LocalModel model = fetch();
  EXPECT_THAT(model, testing::FieldsAre(stored("snapshots") / hub.commit, "org/model", hub.commit));
  EXPECT_EQ(read_file(stored("refs/main")), hub.commit);
  // `echo 'hello world' | git hash-object --stdin`
  EXPECT_EQ(fs::read_symlink(model.folder / "config.json"),
            "../../blobs/3b18e512dba79e4c8300dd08aeb37f8e728b8dad");
  EXPECT_TRUE(read_file(model.folder / "model.safetensors") == weights);
  EXPECT_EQ(std::distance(fs::directory_iterator(model.folder), {}), 5);
  EXPECT_EQ(std::distance(fs::directory_iterator(stored("blobs")), {}), 5);
}

TEST_F(ModelSource, TextAloneFetchesNoWeightsAndIsNotTakenForTheWholeModel) {
  fetch(at_commit(), ModelParts::kTextOnly);
  EXPECT_THAT(take_ranges(), IsEmpty());
  EXPECT_TRUE(find(at_commit(), ModelParts::kTextOnly));
  EXPECT_FALSE(find(at_commit()));
  EXPECT_TRUE(fs::exists(fetch(at_commit()).folder / "model.safetensors"));
}

TEST_F(ModelSource, AMissingShardIsNeverTakenForComplete) {
  shard_the_weights();
  const fs::path snapshot = fetch().folder;
  EXPECT_EQ(read_file(snapshot / "w/b.safetensors"), "second");
  EXPECT_FALSE(fs::exists(snapshot / "model-00009-of-00009.safetensors"));
  fs::remove(stored("blobs") / hub.etag_of("a 1.safetensors"));
  EXPECT_FALSE(find());
  settings.offline = true;
  EXPECT_THAT([&] { fetch(); }, throws<InputError>("HF_HUB_OFFLINE", "lacks a 1.safetensors"));
  settings.offline = false;
  EXPECT_EQ(read_file(fetch().folder / "a 1.safetensors"), "first");
}

TEST_F(ModelSource, AnIndexThatNamesAnUnlistedShardIsRefused) {
  shard_the_weights();
  hub.files.erase("w/b.safetensors");
  EXPECT_THAT([&] { fetch(); }, throws<InputError>("w/b.safetensors", "does not list"));
}

TEST_F(ModelSource, ACompleteCommitNeedsNoRequest) {
  fetch();
  hub.server.take_requests();
  fetch(at_commit());
  settings.offline = true;
  EXPECT_EQ(fetch().revision, hub.commit);
  EXPECT_THAT([&] { fetch("org/other"); }, throws<InputError>("HF_HUB_OFFLINE", "org/other"));
  EXPECT_THAT(hub.server.take_requests(), IsEmpty());
}

TEST_F(ModelSource, APinnedSnapshotFromAnotherToolNeedsNoRequestOnceItIsWhole) {
  const std::string snapshot =
      fmt::format("cache/models--HuggingFaceTB--SmolLM2-135M-Instruct/snapshots/{}/", kPinnedCommit);
  for (const char* name :
       {"README.md", "config.json", "merges.txt", "model.safetensors", "special_tokens_map.json",
        "tokenizer.json", "tokenizer_config.json", "vocab.json", "generation_config.json"}) {
    EXPECT_FALSE(find(kDefaultModel)) << name;
    folder.write(snapshot + name, "x");
  }
  EXPECT_EQ(fetch(kDefaultModel).revision, kPinnedCommit);
  EXPECT_EQ(fetch(to_lower(kDefaultModel)).name, kDefaultModel);
  EXPECT_THAT(hub.server.take_requests(), IsEmpty());
}

TEST_F(ModelSource, TheListingOfHuggingFaceHubSaysWhatIsMissing) {
  folder.write((stored("trees") / (hub.commit + ".json")).string(), R"({"format_version": 1, "files": {
      "config.json": {"size": 2, "blob_id": "x"}, "model.onnx": {"size": 1, "blob_id": "x"},
      "model.safetensors": {"size": 3, "blob_id": "x", "lfs_sha256": "y", "lfs_size": 3}}})");
  folder.write((stored("snapshots") / hub.commit / "config.json").string(), "{}");
  EXPECT_FALSE(find(at_commit()));
  folder.write((stored("snapshots") / hub.commit / "model.safetensors").string(), "abc");
  fetch(at_commit());
  EXPECT_THAT(hub.server.take_requests(), IsEmpty());
}

TEST_F(ModelSource, WithoutAListingOnlyTheHubCanCallASnapshotComplete) {
  hub.files["LICENSE"] = "terms";
  const fs::path snapshot = fetch().folder;
  folder.write((stored(".assay") / (hub.commit + ".json")).string(), R"({"format_version": 1, "files": 7})");
  fs::remove(snapshot / "LICENSE");
  EXPECT_TRUE(find());
  fs::remove(snapshot / "generation_config.json");
  EXPECT_FALSE(find());
  folder.write((stored(".no_exist") / hub.commit / "generation_config.json").string(), "");
  EXPECT_TRUE(find());
  EXPECT_TRUE(fs::exists(fetch(at_commit()).folder / "LICENSE"));
}

TEST_F(ModelSource, ABranchThatMovedFetchesOnlyWhatChanged) {
  fetch("org/model@refs/pr/1");
  hub.commit = std::string(40, 'b');
  hub.files["config.json"] = "changed";
  EXPECT_EQ(read_file(fetch("org/model@refs/pr/1").folder / "config.json"), "changed");
  EXPECT_EQ(read_file(stored("refs/refs/pr/1")), hub.commit);
  EXPECT_THAT(take_ranges(), ElementsAre(""));
}

TEST_F(ModelSource, AHubThatIsDownIsAskedOnceWhenTheCacheIsComplete) {
  fetch();
  hub.server.take_requests();
  answer_all_with({.status = 503});
  EXPECT_EQ(fetch().revision, hub.commit);
  EXPECT_EQ(hub.server.take_requests().size(), 1U);
  EXPECT_THAT([&] { fetch("org/other"); }, throws<EnvironmentError>("org/other", "503"));
}

TEST_F(ModelSource, AMirrorWithoutTreesStillGivesVerifiedFiles) {
  hub.tamper = [](const ServedRequest& request, ServedReply& reply) {
    if (request.target.find("/tree/") != std::string::npos) reply = {.status = 404};
  };
  EXPECT_EQ(read_file(fetch().folder / "config.json"), "hello world\n");
  EXPECT_TRUE(read_file(weights_blob()) == weights);
}

TEST_F(ModelSource, TheTokenGoesToTheHubAloneAndIntoNoMessage) {
  settings.token = "very-private";
  fetch();
  for (ServedRequest& request : hub.server.take_requests()) {
    EXPECT_EQ(request.headers["authorization"], "Bearer very-private");
  }
  const std::vector<ServedRequest> redirected = hub.store.take_requests();
  ASSERT_EQ(redirected.size(), 1U);
  EXPECT_FALSE(redirected[0].headers.contains("authorization"));

  answer_all_with({.status = 401, .body = "bad token very-private"});
  settings.endpoint = replace_all(settings.endpoint, "://", "://user:very-private@");
  EXPECT_THAT([&] { fetch(); },
              testing::ThrowsMessage<InputError>(testing::AllOf(
                  testing::HasSubstr("401"), testing::Not(testing::HasSubstr("very-private")))));
}

TEST_F(ModelSource, AGatedModelIsToldFromAnAbsentOne) {
  EXPECT_THAT([&] { fetch("org/absent"); }, throws<InputError>("org/absent is neither a folder nor a model"));
  EXPECT_THAT([&] { fetch("org/model@v9"); }, throws<InputError>("no revision \"v9\""));
  // The hub lists a gated model to anyone, with its hashes starred out.
  hub.tamper = [&](const ServedRequest& request, ServedReply& reply) {
    reply.body = replace_all(reply.body, hub.etag_of("model.safetensors"), std::string(64, '*'));
    if (!request.target.starts_with("/api/"))
      reply = {.status = 401, .headers = {{"X-Error-Code", "GatedRepo"}}};
  };
  EXPECT_THAT([&] { fetch(); }, throws<InputError>("gated", "HF_TOKEN", hub.server.url() + "/org/model"));
  EXPECT_FALSE(fs::exists(settings.cache));
}

TEST_F(ModelSource, AModelWithoutSafetensorsIsRefusedBeforeAnyDownload) {
  hub.files.erase("model.safetensors");
  EXPECT_THAT([&] { fetch(); }, throws<InputError>("org/model has no safetensors"));
  EXPECT_FALSE(fs::exists(settings.cache));
  EXPECT_TRUE(fs::exists(fetch("org/model", ModelParts::kTextOnly).folder / "tokenizer.json"));
}

TEST_F(ModelSource, AListedNameThatLeavesTheFolderIsRefused) {
  hub.files["../../outside.safetensors"] = "x";
  EXPECT_THAT([&] { fetch(); }, throws<InputError>("outside.safetensors", "outside its folder"));
  EXPECT_FALSE(fs::exists(settings.cache));
}

TEST_F(ModelSource, AReplyThatIsNotTheHubsIsAnEnvironmentError) {
  for (const char* body : {"<html>Please log in</html>", "[1]", R"({"sha": "../elsewhere"})", ""}) {
    answer_all_with({.body = body});
    EXPECT_THAT([&] { fetch(); }, throws<EnvironmentError>("org/model")) << body;
    EXPECT_THAT([&] { fetch(at_commit()); }, throws<EnvironmentError>("org/model")) << body;
  }
}

TEST_F(ModelSource, AFolderGoesByItsOwnNameAndASnapshotByItsModels) {
  folder.write("my-model/config.json", "{}");
  const std::string path = folder / "my-model/";
  EXPECT_THAT(fetch(path, ModelParts::kTextOnly),
              testing::FieldsAre(folder / "my-model", "my-model", std::nullopt));
  EXPECT_THAT([&] { fetch(path); }, throws<InputError>("my-model", "no safetensors"));
  const fs::path snapshot = fetch().folder;
  EXPECT_THAT(fetch(snapshot.string()), testing::FieldsAre(snapshot, "org/model", hub.commit));
  EXPECT_THAT([&] { fetch(stored("").string()); }, throws<InputError>("snapshots/"));
}

TEST_F(ModelSource, AMistypedPathNeverReachesTheHub) {
  const std::string config = folder.write("my-model/config.json", "{}");
  EXPECT_THAT([&] { fetch((folder / "my-modle").string()); },
              throws<InputError>("no folder", "mean \"my-model\""));
  EXPECT_THAT([&] { fetch(config); }, throws<InputError>("is a file"));
  EXPECT_THAT([&] { fetch(hub.server.url() + "/org/model"); }, throws<InputError>("URL"));
  for (const char* name : {"", "./absent", "../absent", "~/model", "a/b/c", "absent", "org/model@",
                           "org/a--b", "org/model@../../x", "org/mo del"}) {
    EXPECT_THAT([&] { fetch(name); }, throws<InputError>("no folder")) << name;
    EXPECT_FALSE(find(name));
  }
  EXPECT_THAT(hub.server.take_requests(), IsEmpty());
}

}  // namespace
}  // namespace assay
