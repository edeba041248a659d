#include "harness/provenance/model_files.h"

#include <gmock/gmock.h>

#include "harness/base/errors.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::ElementsAre;

// FIPS 180-2, appendix B.
constexpr std::string_view kHashOfAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
constexpr std::string_view kHashOfAMillionAs =
    "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0";

TEST(Sha256, MatchesThePublishedVectorsAcrossReadBlocks) {
  const TempFolder folder;
  EXPECT_EQ(sha256("abc"), kHashOfAbc);
  EXPECT_EQ(digest_file(folder.write("a", std::string(1000000, 'a'))),
            (FileDigest{1000000, std::string(kHashOfAMillionAs)}));
  EXPECT_THAT([&] { digest_file(folder.path()); }, throws<InputError>("cannot read"));
}

TEST(ModelFiles, TrainingLeftoversAndOtherFormatsAreNotTheModel) {
  const TempFolder folder;
  for (const char* name :
       {"config.json", "LICENSE.txt", "chat_template.jinja", "tokenizer.model", "model.safetensors",
        "._model.safetensors", "adapter_model.safetensors", "consolidated.safetensors", "optimizer.pt",
        "trainer_state.json", "pytorch_model.bin", "model.gguf", "BASE_MODEL_MANIFEST.json",
        "onnx/config.json", "licenses/other.txt"}) {
    folder.write(name, "x");
  }
  EXPECT_THAT(list_model_files(folder.path(), ModelParts::kTextOnly),
              ElementsAre("LICENSE.txt", "chat_template.jinja", "config.json", "tokenizer.model"));
  EXPECT_THAT(list_model_files(folder.path(), ModelParts::kAll),
              ElementsAre("LICENSE.txt", "chat_template.jinja", "config.json", "model.safetensors",
                          "tokenizer.model"));
}

TEST(ModelFiles, ALinkIsHashedAsItsTargetAndABrokenOneIsAnError) {
  const TempFolder folder;
  folder.write("blob", "abc");
  fs::create_symlink("blob", folder / "config.json");
  EXPECT_EQ(digest_model_files(folder.path(), ModelParts::kAll),
            (FileDigests{{"config.json", {3, std::string(kHashOfAbc)}}}));
  fs::remove(folder / "blob");
  EXPECT_THAT([&] { list_model_files(folder.path(), ModelParts::kAll); },
              throws<InputError>("config.json", "link"));
}

TEST(ModelFiles, TheShardsAreThoseThatTheIndexNames) {
  const TempFolder folder;
  folder.write(kWeightIndexFile, R"({"weight_map": {"a": "part-a.safetensors", "b": "part-b.safetensors"}})");
  folder.write("part-a.safetensors", "a");
  folder.write("model-00003-of-00003.safetensors", "left by an earlier save");
  EXPECT_THAT([&] { list_model_files(folder.path(), ModelParts::kAll); },
              throws<InputError>("part-b.safetensors is missing"));
  EXPECT_THAT(list_model_files(folder.path(), ModelParts::kTextOnly), testing::IsEmpty());
  folder.write("part-b.safetensors", "b");
  EXPECT_THAT(list_model_files(folder.path(), ModelParts::kAll),
              ElementsAre(kWeightIndexFile, "part-a.safetensors", "part-b.safetensors"));
}

TEST(ModelFiles, ADamagedIndexIsNamed) {
  const TempFolder folder;
  for (const char* index : {R"({"weight_map": {"a": "../x"}})", R"({"weight_map": {"a": 1}})",
                            R"({"weight_map": []})", "{}", "[]", R"({"weight_map": {)"}) {
    folder.write(kWeightIndexFile, index);
    EXPECT_THAT([&] { list_model_files(folder.path(), ModelParts::kAll); },
                throws<InputError>(kWeightIndexFile))
        << index;
  }
}

TEST(ModelFiles, AFileIsNotAFolder) {
  const TempFolder folder;
  EXPECT_THAT([&] { list_model_files(folder.write("a", ""), ModelParts::kAll); },
              throws<InputError>("folder"));
}

}  // namespace
}  // namespace assay
