#include "harness/provenance/source.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "harness/base/strings.h"
#include "harness/provenance/sha256.h"
#include "tests/support/folders.h"
#include "tests/support/run_command.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::vector<std::string> kHashed = {"CMakeLists.txt",
                                          "cmake/Targets.cmake",
                                          "environment.yml",
                                          "environments/cuda.yml",
                                          "harness/a b/caf\xC3\xA9.cc",
                                          "harness/base/latest.cc",
                                          "harness/target/x.h",
                                          "harness/text/bridge/src/lib.rs",
                                          "runners/transformers/run.py"};
const std::vector<std::string> kLeftOut = {"README.md",
                                           "harness/.DS_Store",
                                           "harness/.cache/index.cc",
                                           "harness/base/#x.cc#",
                                           "harness/base/x.cc.orig",
                                           "harness/base/x.cc~",
                                           "harness/base/x_bench.cc",
                                           "harness/base/x_test.cc",
                                           "harness/text/bridge/target/out.rs",
                                           "runners/transformers/__pycache__/run.txt",
                                           "runners/transformers/run_test.py",
                                           "tests/support/x.cc"};

// A small checkout, under a name that a glob would misread, and what the build would embed for it.
class Embedding : public testing::Test {
 protected:
  Embedding() {
    for (const std::string& path : kHashed) write(path, path);
    for (const std::string& path : kLeftOut) write(path, path);
  }

  void write(const std::string& path, std::string_view text) { folder_.write("check[out]/" + path, text); }

  std::string embed(std::vector<std::string> options = {}) {
    options.insert(options.begin(),
                   {ASSAY_CMAKE, "-DCHECKOUT=" + checkout_.string(), "-DOUTPUT=" + output_.string()});
    options.insert(options.end(), {"-P", source_path("cmake/EmbedProvenance.cmake")});
    const CommandResult result = run_command({.argv = options}, Seconds(60));
    EXPECT_EQ(result.status, 0) << result.error_output;
    return read_file(output_);
  }

  // Returns the commit.
  static std::string commit_all(const fs::path& repository) {
    const CommandResult result = run_command(
        {.argv = {"sh", "-c",
                  "unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE; git init -q && git add -f . && "
                  "git -c user.name=a -c user.email=a@example.org commit -qm all && git rev-parse HEAD"},
         .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}},
         .folder = repository},
        Seconds(60));
    return result.status == 0 ? std::string(trim(result.output)) : "";
  }

  TempFolder folder_;
  fs::path checkout_ = folder_ / "check[out]";
  fs::path output_ = folder_ / "embedded.cc";
};

TEST(Source, TheEmbeddedHashesAreThoseOfTheCheckout) {
  const Source source = embedded_source();
  EXPECT_THAT(source.files, testing::ContainerEq(hash_source_tree(source_path(""))));
  EXPECT_TRUE(source.files.contains("harness/provenance/source.cc"));
  EXPECT_EQ(source.commit.has_value(), source.differs_from_commit.has_value());
}

TEST_F(Embedding, TheBuildAndTheAuditLeaveOutTheSameFiles) {
  std::map<std::string, std::string> expected;
  std::string lines;
  for (const std::string& path : kHashed) {
    expected[path] = sha256(path);
    lines += sha256(path) + " " + path + "\n";
  }
  EXPECT_EQ(hash_source_tree(checkout_), expected);
  EXPECT_THAT(embed(), HasSubstr("(\n" + lines + ")"));
}

TEST_F(Embedding, AnUnchangedSourceRelinksNothing) {
  embed();
  const auto long_ago = fs::last_write_time(output_) - std::chrono::hours(1);
  fs::last_write_time(output_, long_ago);
  write("harness/base/x_test.cc", "edited");
  embed();
  EXPECT_TRUE(fs::last_write_time(output_) == long_ago);
}

TEST_F(Embedding, AnAddedChangedOrRemovedFileDiffersFromTheCommit) {
  const std::string commit = commit_all(checkout_);
  if (commit.empty()) GTEST_SKIP() << "git is not installed";
  const auto differs = [&] { return embed().find(".differs_from_commit = true") != std::string::npos; };
  write("harness/base/x_test.cc", "edited");
  EXPECT_THAT(embed(), HasSubstr(commit));
  EXPECT_FALSE(differs());

  write(".gitignore", "new.cc");
  write("harness/new.cc", "");
  EXPECT_TRUE(differs());
  fs::remove(checkout_ / "harness/new.cc");
  write("environment.yml", "edited");
  EXPECT_TRUE(differs());
  fs::remove(checkout_ / "environment.yml");
  EXPECT_TRUE(differs());
  write("environment.yml", "environment.yml");
  EXPECT_FALSE(differs());
}

TEST_F(Embedding, ACopyInsideAnotherRepositoryHasNoCommit) {
  commit_all(folder_.path());
  EXPECT_THAT(embed(), HasSubstr(".commit = \"\""));
}

TEST_F(Embedding, TheCompilersEnvironmentAddsItsToolsButNotItsOwnCopyOfALibrary) {
  folder_.write("host/conda-meta/openssl-3.6-a.json", "{}");
  folder_.write("tools/conda-meta/openssl-3.9-b.json", "{}");
  folder_.write("tools/conda-meta/rust-1.96-c.json", "{}");
  EXPECT_THAT(
      embed({"-DPREFIX=" + (folder_ / "host").string(), "-DTOOLS_PREFIX=" + (folder_ / "tools").string()}),
      HasSubstr("(\nconda openssl 3.6 a\nconda rust 1.96 c\n)"));
}

TEST_F(Embedding, PackagesAndFlagsHoldNoPath) {
  folder_.write("env/conda-meta/libxml2-16-2.15.4-hf3af7cc_1.json", "{}");
  folder_.write("env/conda-meta/history", "");
  write("harness/text/bridge/Cargo.lock",
        "[[package]]\nname = \"bridge\"\nversion = \"0.1.0\"\n\n"
        "[[package]]\nname = \"wasi\"\nversion = \"0.11.1+snapshot-1\"\nsource = "
        "\"registry+https://example.org\"\n");
  const std::string text = embed(
      {"-DPREFIX=" + (folder_ / "env").string(), "-DFLAGS=-O2 -isystem /a/b -fdebug-prefix-map=/a=b -g"});
  EXPECT_THAT(text, HasSubstr("(\ncargo wasi 0.11.1+snapshot-1 \nconda libxml2-16 2.15.4 hf3af7cc_1\n)"));
  EXPECT_THAT(text, HasSubstr("(-O2 -g)"));
  EXPECT_THAT(text, Not(HasSubstr(folder_.path().string())));
}

}  // namespace
}  // namespace assay
