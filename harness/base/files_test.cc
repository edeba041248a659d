#include "harness/base/files.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <string>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/base/new_file.h"
#include "tests/support/folders.h"
#include "tests/support/own_process.h"
#include "tests/support/throws.h"

namespace assay {
namespace {

using namespace std::string_literals;

std::string text_of(const std::string& bytes) {
  const TempFolder folder;
  return read_text_file(folder.write("saved.txt", bytes));
}

TEST(ReadTextFile, EveryByteOrderMarkGivesTheSameUtf8) {
  EXPECT_EQ(text_of("\xEF\xBB\xBFzé😀"), "zé😀");
  EXPECT_EQ(text_of("\xFF\xFEz\0\xE9\0\x3D\xD8\0\xDE"s), "zé😀");
  EXPECT_EQ(text_of("\xFE\xFF\0z\0\xE9\xD8\x3D\xDE\0"s), "zé😀");
  EXPECT_EQ(text_of("\xFF\xFE"), "");
  EXPECT_EQ(text_of(""), "");
}

TEST(ReadTextFile, DamagedUtf16IsNamed) {
  for (const std::string& bytes : {"\xFF\xFEz\0z"s, "\xFF\xFE\x3D\xD8"s, "\xFF\xFE\0\xDEz\0"s}) {
    EXPECT_THAT([&] { text_of(bytes); }, throws<InputError>("saved.txt", "UTF-16"));
  }
}

TEST(ReadTextFile, Utf32IsNotTakenForUtf16) {
  EXPECT_THAT([] { text_of("\xFF\xFE\0\0z\0\0\0"s); }, throws<InputError>("saved.txt", "UTF-32"));
  EXPECT_THAT([] { text_of("\0\0\xFE\xFF\0\0\0z"s); }, throws<InputError>("saved.txt", "UTF-32"));
}

TEST(ReadFile, BytesComeBackAsTheyAreOrTheCauseIsNamed) {
  const TempFolder folder;
  const std::string bytes = "\xEF\xBB\xBF\r\n\0"s + std::string(200000, 'x');
  EXPECT_TRUE(read_file(folder.write("a", bytes)) == bytes);
  EXPECT_THAT([&] { read_file(folder / "absent"); }, throws<InputError>("absent", "No such file"));
  EXPECT_THAT([&] { read_file(folder.path()); }, throws<InputError>("Is a directory"));
}

TEST(WriteFileAtomically, AFullDiskLeavesTheOldFileAndNothingElse) {
  in_own_process([] {
    const TempFolder folder;
    write_file_atomically(folder / "a", "first, and longer");
    write_file_atomically(folder / "a", "old");
    catch_interrupts();
    const rlimit limit{10000, 10000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_THAT([&] { write_file_atomically(folder / "a", std::string(20000, 'x')); },
                throws<EnvironmentError>("cannot write", (folder / "a").string()));
    EXPECT_EQ(read_file(folder / "a"), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  });
}

TEST(MakeFolders, AFileInTheWayIsAnError) {
  const TempFolder folder;
  EXPECT_THAT([&] { make_folders(folder.write("a", "") / "b"); }, throws<EnvironmentError>("a/b"));
}

TEST(StaysInsideFolder, OnlyAWholeDotDotLeaves) {
  for (const char* path : {"a", "a/b", "./a", "..a", "a..b/c.."})
    EXPECT_TRUE(stays_inside_folder(path)) << path;
  for (const std::string& path : {""s, "/a"s, ".."s, "a/../../b"s, "a/.."s, "a\0b"s}) {
    EXPECT_FALSE(stays_inside_folder(path)) << path;
  }
}

TEST(NewFile, LeavesAloneWhatAStaleStagingFileLinksTo) {
  const TempFolder folder;
  fs::create_hard_link(folder.write("old", "kept"),
                       staging_path(folder / fmt::format("assay-{}", ::getpid())));
  write_new_file(folder / "new", "written");
  EXPECT_EQ(read_file(folder / "old"), "kept");
  EXPECT_EQ(read_file(folder / "new"), "written");
}

}  // namespace
}  // namespace assay
