#include "harness/route/http/served_weights.h"

#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "harness/hub/manifest.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

TEST(ServedWeights, AreVerifiedDeclaredOrUnknown) {
  const TempFolder folder;
  const FileDigests files = {
      {"m.gguf", {3, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}};
  folder.write("served/.cache/lock", "");
  for (const fs::path& path : {folder.write("served/m.gguf", "abc"), folder / "served"}) {
    const ServedWeights weights = describe_weights(path);
    EXPECT_EQ(weights.files, files);
    EXPECT_EQ(weights.status({}), "declared");
    EXPECT_EQ(weights.status({.path = path}), "verified");
    EXPECT_EQ(weights.status({.sha256 = files.at("m.gguf").sha256}), "verified");
    EXPECT_EQ(weights.status({.path = folder.path(), .sha256 = sha256("other")}), "declared");
    EXPECT_FALSE(weights.contradiction({.path = folder / "served/m.gguf"}));
  }
  const fs::path manifest = folder.write("m.json", manifest_text({.model = "m", .files = files}));
  EXPECT_EQ(describe_weights(manifest).files, files);
  EXPECT_EQ(describe_weights(manifest).status({.path = manifest}), "declared");
  EXPECT_EQ(describe_weights(std::nullopt).status({}), "unknown");
  EXPECT_THAT([&] { describe_weights(folder / "absent.gguf"); }, throws<InputError>("absent.gguf"));
}

}  // namespace
}  // namespace assay
