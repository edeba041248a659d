// Files that a release wrote, which every later one must open. They are never regenerated.
#include "tests/workspace.h"

namespace assay {
namespace {

std::string stored(const std::string& name) { return source_path("tests/stored/format-1/" + name); }

TEST(FormatOne, ARunPassesTheAuditWithItsWeights) {
  EXPECT_THAT(Workspace().assay({"audit", stored("run"), "--model", "model"}), exits(0, "12 rows"));
}

TEST(FormatOne, AManifestStillDescribesItsModel) {
  EXPECT_THAT(Workspace().assay({"manifest", "model", "--check", stored("manifest.json")}), exits(0));
}

TEST(FormatOne, AFrozenSuiteSendsTheSameIds) {
  const Workspace here;
  fs::copy_file(stored("frozen.json"), here / "suite.json", fs::copy_options::overwrite_existing);
  here.script({{"tokens", here.tokens_for("}")}});
  EXPECT_EQ(read_rows(here.finished_run()).back()["input_sha256"],
            read_rows(stored("run")).back()["input_sha256"]);
}

}  // namespace
}  // namespace assay
