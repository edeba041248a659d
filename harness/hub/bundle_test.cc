#include "harness/hub/bundle.h"

#include <gmock/gmock.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <set>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "tests/support/folders.h"
#include "tests/support/own_process.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

// A folder with model/ in it.
class Shelf : public TempFolder {
 public:
  Shelf() {
    write("model/config.json", "{}");
    write("model/model.safetensors", std::string(3'000'000, 'w') + "end");
  }

  Manifest bundle(std::string_view out) const {
    return write_bundle(open_model((path() / "model").string(), ModelParts::kAll, {}, {}), path() / out);
  }

  std::set<std::string> names_in(std::string_view folder) const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(path() / folder)) names.insert(entry.path().filename());
    return names;
  }
};

auto is_whole_bundle() { return ElementsAre("BASE_MODEL_MANIFEST.json", "config.json", "model.safetensors"); }

TEST(Bundle, HoldsRealFilesWhereTheModelHasLinks) {
  const Shelf shelf;
  fs::rename(shelf / "model/model.safetensors", shelf / "blob");
  fs::create_symlink("../blob", shelf / "model/model.safetensors");
  shelf.write("model/optimizer.pt", "no part of the model");

  const Manifest manifest = shelf.bundle("new/out/");
  EXPECT_THAT(shelf.names_in("new"), ElementsAre("out"));
  EXPECT_THAT(shelf.names_in("new/out"), is_whole_bundle());
  EXPECT_FALSE(fs::is_symlink(shelf / "new/out/model.safetensors"));
  EXPECT_EQ(fs::hard_link_count(shelf / "new/out/model.safetensors"), 1U);
  EXPECT_TRUE(read_file(shelf / "new/out/model.safetensors") == read_file(shelf / "blob"));
  EXPECT_EQ(read_manifest(shelf / "new/out/BASE_MODEL_MANIFEST.json"), manifest);
}

TEST(Bundle, AnEmptyFolderIsFilledAndNotReplaced) {
  const Shelf shelf;
  fs::create_directory(shelf / "out");
  fs::permissions(shelf / "out", fs::perms::owner_all);
  fs::create_directory_symlink("out", shelf / "link");
  shelf.bundle("link");
  EXPECT_THAT(shelf.names_in("out"), is_whole_bundle());
  EXPECT_EQ(fs::status(shelf / "out").permissions(), fs::perms::owner_all);
}

TEST(Bundle, NothingIsOverwritten) {
  const Shelf shelf;
  shelf.write("out/notes.txt", "mine");
  EXPECT_THAT([&] { shelf.bundle("out"); }, throws<InputError>("not empty", "notes.txt"));
  EXPECT_THAT([&] { shelf.bundle("out/notes.txt"); }, throws<InputError>("notes.txt"));
  EXPECT_THAT([&] { shelf.bundle("model"); }, throws<InputError>("not empty"));
  EXPECT_THAT(shelf.names_in("out"), ElementsAre("notes.txt"));
  EXPECT_EQ(read_file(shelf / "out/notes.txt"), "mine");
}

TEST(Bundle, WhatAKilledProcessLeftIsCleared) {
  const Shelf shelf;
  shelf.write(".new.partial/model.safetensors", "half");
  shelf.write("old/.bundle.partial/vocab.json", "of another model");
  for (const char* out : {"new", "old"}) {
    shelf.bundle(out);
    EXPECT_THAT(shelf.names_in(out), is_whole_bundle());
  }
  EXPECT_THAT(shelf.names_in(""), ElementsAre("model", "new", "old"));
}

TEST(Bundle, ASecondWriterIsRefusedAndDisturbsNothing) {
  const Shelf shelf;
  shelf.write(".out.partial/config.json", "{}");
  const Descriptor lock = open_for_reading(shelf / ".out.partial");
  ASSERT_EQ(::flock(lock.get(), LOCK_EX), 0);
  EXPECT_THAT([&] { shelf.bundle("out"); }, throws<InputError>("another process"));
  EXPECT_THAT(shelf.names_in(".out.partial"), ElementsAre("config.json"));
}

TEST(Bundle, AFullDiskLeavesNoHalfBundle) {
  in_own_process([] {
    const Shelf shelf;
    fs::create_directory(shelf / "old");
    catch_interrupts();
    const rlimit limit{2'000'000, 2'000'000};
    ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &limit), 0);
    for (const char* out : {"new", "old"}) {
      EXPECT_THAT([&] { shelf.bundle(out); }, throws<EnvironmentError>("cannot write", "model.safetensors"));
    }
    EXPECT_THAT(shelf.names_in(""), ElementsAre("model", "old"));
    EXPECT_THAT(shelf.names_in("old"), IsEmpty());
  });
}

TEST(Bundle, AMissingLicenceIsPointedOut) {
  const Shelf shelf;
  const auto note = [&](const char* out) { return note_missing_licence(shelf / out, shelf.bundle(out)); };
  EXPECT_THAT(note("a"), Optional(HasSubstr("no licence file and no model card")));
  shelf.write("model/README.md", "---\ntags: []\n---\nlicense: not in the front matter\n");
  EXPECT_THAT(note("b"), Optional(HasSubstr("look for the terms there")));
  shelf.write("model/README.md", "---\r\nlicense: apache-2.0\r\n---\r\n");
  EXPECT_THAT(note("c"), Optional(testing::EndsWith("states the licence apache-2.0")));
  shelf.write("model/LICENSE.txt", "terms");
  EXPECT_EQ(note("d"), std::nullopt);
  EXPECT_EQ(read_file(shelf / "d/LICENSE.txt"), "terms");
}

}  // namespace
}  // namespace assay
