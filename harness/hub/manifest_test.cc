#include "harness/hub/manifest.h"

#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "harness/base/strings.h"
#include "harness/hub/model_name.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

// The SHA-256 of "abc", from FIPS 180-2.
constexpr const char* kAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

Manifest sample() { return {"org/name", "v1", {{"w", {3, kAbc}}}}; }

Manifest parse_patched(const std::string& patch) {
  Json json = Json::parse(manifest_text(sample()));
  json.merge_patch(Json::parse(patch));
  return parse_manifest(json, "m.json");
}

TEST(ManifestFile, HasExactlyThreeKeys) {
  EXPECT_EQ(dump_compact(Json::parse(manifest_text(sample()))),
            R"({"model":"org/name","revision":"v1","files":{"w":{"size_bytes":3,"sha256":")" +
                std::string(kAbc) + "\"}}}");
}

TEST(ManifestFile, ReadsWhatWindowsToolsWrite) {
  const TempFolder folder;
  const std::string text = replace_all(replace_all(manifest_text(sample()), "\n", "\r\n"), "ba78", "BA78");
  EXPECT_EQ(read_manifest(folder.write("m.json", "\xEF\xBB\xBF" + text)), sample());
}

TEST(ManifestFile, VersionAndRevisionAreOptional) {
  EXPECT_EQ(parse_patched(R"({"format_version": 1})"), sample());
  EXPECT_EQ(parse_patched(R"({"revision": null})").revision, std::nullopt);
}

TEST(ManifestFile, ANewerFormatIsRefusedBeforeItsKeysAre) {
  EXPECT_THAT([] { parse_patched(R"({"format_version": 2, "files": null, "blobs": []})"); },
              throws<InputError>("m.json", "newer"));
}

TEST(ManifestFile, AMalformedValueIsNamed) {
  const std::map<std::string, std::string> key_by_patch = {
      {R"({"model": null})", "model"},
      {R"({"model": "/models/mine"})", "model"},
      {R"({"revision": 7})", "revision"},
      {R"({"revison": "a"})", "did you mean \"revision\""},
      {R"({"files": []})", "files"},
      {R"({"files": {"w": null}})", "files"},
      {R"({"files": {"w": "ba78"}})", "files[\"w\"]"},
      {R"({"files": {"w": {"sha256": "ba78"}}})", "sha256"},
      {R"({"files": {"w": {"sha256": ")" + std::string(64, 'g') + "\"}}}", "sha256"},
      {R"({"files": {"w": {"size_bytes": null}}})", "size_bytes"},
      {R"({"files": {"w": {"size_bytes": -1}}})", "size_bytes"},
      {R"({"files": {"w": {"size_bytes": 1.5}}})", "size_bytes"},
      {R"({"files": {"w": {"md5": ""}}})", "md5"}};
  for (const auto& entry : key_by_patch) {
    EXPECT_THAT([&] { parse_patched(entry.first); }, throws<InputError>("m.json", entry.second))
        << entry.first;
  }
}

TEST(ManifestFile, ANameThatLeavesTheFolderIsRefused) {
  for (const char* name : {"../w", "a/../../w", "/w", "", ".", "./w", "a//w", "a/"}) {
    const std::string text = manifest_text({"m", std::nullopt, {{name, {3, kAbc}}}});
    EXPECT_THAT([&] { parse_manifest(Json::parse(text), "m.json"); }, throws<InputError>("inside")) << name;
  }
}

TEST(ManifestComparison, NamesEachDifferenceInOrder) {
  const Manifest manifest{"m", "v", {{"b", {3, kAbc}}, {"c", {3, kAbc}}, {"d", {3, kAbc}}, {"e", {3, kAbc}}}};
  const FileDigests found = {{"a", {3, kAbc}}, {"b", {4, kAbc}}, {"d", {3, "ff"}}, {"e", {3, kAbc}}};
  std::vector<std::string> messages;
  for (const FileDifference& difference : compare_with_manifest(found, manifest)) {
    messages.push_back(difference.message);
  }
  using testing::StartsWith;
  EXPECT_THAT(messages,
              testing::ElementsAre(StartsWith("a is extra"), StartsWith("b is changed: it has 4 bytes"),
                                   "c is missing", StartsWith("d is changed: its SHA-256 is ff")));
}

TEST(ShippedManifests, AreFoundOnlyForTheirOwnRevision) {
  const TempFolder folder;
  folder.write("org--name.json", manifest_text(sample()));
  EXPECT_EQ(find_manifest(folder.path(), "org/name", "v1"), sample());
  EXPECT_EQ(find_manifest(folder.path(), "org/name", "v2"), std::nullopt);
  EXPECT_EQ(find_manifest(folder.path(), "org/other", "v1"), std::nullopt);
  EXPECT_EQ(find_manifest(folder / "absent", "org/name", "v1"), std::nullopt);
}

TEST(ShippedManifests, ListThePinnedFilesAtThePinnedRevisions) {
  for (const char* model : {"HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"}) {
    const std::string revision = parse_model_name(model)->revision;
    const std::optional<Manifest> manifest = find_manifest(source_path("manifests"), model, revision);
    ASSERT_TRUE(manifest) << model;
    std::vector<std::string_view> names;
    for (const auto& [name, digest] : manifest->files) names.emplace_back(name);
    EXPECT_TRUE(std::ranges::equal(names, pinned_files(model, revision))) << model;
  }
}

}  // namespace
}  // namespace assay
