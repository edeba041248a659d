#include "runners/libtorch/models/safetensors.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "harness/base/errors.h"
#include "tests/support/folders.h"
#include "tests/support/throws.h"

namespace assay::libtorch {
namespace {

std::string file_of(std::string_view header, std::string_view data = "12345678") {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  return fmt::format("{}{}{}", length, header, data);
}

std::string file_with(std::string_view shape, std::string_view offsets) {
  return file_of(fmt::format(R"({{"w":{{"dtype":"F16","shape":{},"data_offsets":{}}}}})", shape, offsets));
}

class Safetensors : public testing::Test {
 protected:
  void expect_refusal(std::string_view bytes, const char* words) {
    folder_.write("model.safetensors", bytes);
    EXPECT_THAT([&] { open_checkpoint(folder_.path()); }, throws<InputError>("model.safetensors", words));
  }
  void write_index(std::string_view weight_map) {
    folder_.write("model.safetensors.index.json", fmt::format(R"({{"weight_map": {}}})", weight_map));
  }

  TempFolder folder_;
};

TEST_F(Safetensors, TensorIsFoundAtItsOffsets) {
  folder_.write("model.safetensors", file_with("[1,3]", "[2,8]"));
  const StoredTensor tensor = open_checkpoint(folder_.path()).at("w");
  EXPECT_EQ(tensor.type, StoredType::kFloat16);
  EXPECT_THAT(tensor.shape, testing::ElementsAre(1, 3));
  EXPECT_EQ(tensor.bytes, "345678");
}

TEST_F(Safetensors, FileCutAtAnyByteIsTruncated) {
  const std::string whole = file_with("[4]", "[0,8]");
  for (std::size_t size = 0; size < whole.size(); ++size) expect_refusal(whole.substr(0, size), "truncated");
}

TEST_F(Safetensors, InconsistentEntryNamesItsTensor) {
  expect_refusal(file_with("[5]", "[0,8]"), R"(tensor "w": 8 bytes)");
  expect_refusal(file_with("[4294967296,4294967296]", "[0,0]"), R"(tensor "w": 0 bytes)");
  expect_refusal(file_with("[-4]", "[0,8]"), "shape");
  expect_refusal(file_with("[4]", "[8,0]"), "data_offsets");
  expect_refusal(file_with("[4]", "[0]"), "data_offsets");
  expect_refusal(file_with("[4]", "[0,18446744073709551615]"), "data_offsets");
}

TEST_F(Safetensors, OverlappingTensorsAreRefused) {
  expect_refusal(file_of(R"({"a":{"dtype":"F32","shape":[],"data_offsets":[0,4]},)"
                         R"("b":{"dtype":"F32","shape":[],"data_offsets":[3,7]}})"),
                 R"("a" and "b" overlap)");
}

TEST_F(Safetensors, OtherKindOfFileIsNamedAsSuch) {
  expect_refusal("version https://git-lfs.github.com/spec/v1\n", "Git LFS");
  expect_refusal("<!DOCTYPE html><html>", "not a safetensors file");
  expect_refusal(file_of("[]"), "not a safetensors file");
  expect_refusal(file_of("{oops"), "header");
}

TEST_F(Safetensors, FolderWithoutWeightsSaysWhatIsNeeded) {
  EXPECT_THAT([&] { open_checkpoint(folder_.path()); }, throws<InputError>("no model.safetensors"));
}

TEST_F(Safetensors, ShardOutsideTheFolderIsRefused) {
  for (const char* name : {"../a.safetensors", "/a.safetensors", "sub/../../a.safetensors"}) {
    write_index(fmt::format(R"({{"w": "{}"}})", name));
    EXPECT_THAT([&] { open_checkpoint(folder_.path()); },
                throws<InputError>(name, "inside the model's folder"));
  }
}

TEST_F(Safetensors, AbsentOrRepeatedShardIsNamed) {
  write_index(R"({"w": "a.safetensors", "x": "b.safetensors"})");
  folder_.write("a.safetensors", file_with("[4]", "[0,8]"));
  EXPECT_THAT([&] { open_checkpoint(folder_.path()); }, throws<InputError>("b.safetensors"));
  folder_.write("b.safetensors", file_with("[4]", "[0,8]"));
  EXPECT_THAT([&] { open_checkpoint(folder_.path()); },
              throws<InputError>(R"("w" is also in a.safetensors)"));
}

}  // namespace
}  // namespace assay::libtorch
