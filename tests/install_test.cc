#include <map>
#include <regex>
#include <string>
#include <string_view>

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strings.h"
#include "harness/hub/model_source.h"
#include "harness/provenance/sha256.h"
#include "tests/workspace.h"

namespace assay {
namespace {

using testing::HasSubstr;
using testing::Not;

// This build, installed, then moved, and reached through a link from a workspace.
class Installed : public testing::Test {
 protected:
  void SetUp() override {
    const fs::path build = executable_path().parent_path().parent_path();
    ASSERT_THAT(
        run_command({{ASSAY_CMAKE, "--install", build, "--prefix", disk / "first"}, {{"DESTDIR", ""}}},
                    Seconds(300)),
        exits(0));
    fs::rename(disk / "first", prefix);
    fs::create_symlink(prefix / "bin/assay", here / "assay");
  }

  // With none of this process's variables.
  CommandResult assay(const Words& arguments, const Words& variables = {}) const {
    const Words clean = {"env", "-i", "PATH=/usr/bin:/bin", "HOME=" + here.path().string(),
                         "HF_HUB_OFFLINE=1"};
    return run_command({clean + variables + Words{"./assay"} + arguments, {}, here.path()}, Seconds(600));
  }

  std::map<fs::path, fs::file_time_type> installed_files() const {
    std::map<fs::path, fs::file_time_type> files;
    for (const auto& entry : fs::recursive_directory_iterator(prefix)) files[entry] = entry.last_write_time();
    return files;
  }

  TempFolder disk;
  fs::path prefix = disk / "moved here";
  fs::path home = prefix / "share/assay";
  Workspace here;
};

TEST_F(Installed, RunsAShippedSuiteFromAnywhereAndWritesNothingIntoItself) {
  if (!fs::exists(program("assay-libtorch"))) GTEST_SKIP() << "the runner is not built";
  const auto before = installed_files();
  ASSERT_THAT(assay({"run", "diagnostic", "--model", "model", "--limit", "1", "--repeats", "1", "--warmups",
                     "0", "--threads", "1"}),
              exits(0));
  EXPECT_EQ(read_json_file(here.only_run() / "run.json")["suite"]["name"], "diagnostic");
  EXPECT_THAT(assay({"audit", "--strict", "--model", "model"}), exits(0, "the weights of 1 run"));
  EXPECT_EQ(installed_files(), before);
}

TEST_F(Installed, CarriesItsLicence) {
  EXPECT_THAT(read_file(home / "LICENSE"), HasSubstr("The assay authors"));
}

TEST_F(Installed, UsesItsOwnDataAndNotACheckoutsOrANeighbours) {
  fs::create_directory(prefix / "suites");
  fs::copy_file(home / "suites/diagnostic.json", prefix / "suites/diagnostic.json");
  fs::rename(home / "suites/scaling.json", home / "suites/installed-only.json");
  EXPECT_THAT(assay({"run", "nonesuch"}), exits(2, "installed-only"));
}

TEST_F(Installed, AuditComparesARunWithTheSourceThatItWasBuiltFrom) {
  ASSERT_THAT(assay(Workspace::fake_run()), exits(0));
  const fs::path run = here.only_run();
  // The fake runner names a file that no checkout has. All the others are the same.
  EXPECT_THAT(assay({"audit", "--strict"}), exits(1, "this installation differs", "1 file: runners/fake.cc"));

  Json record = read_json_file(run / "run.json");
  record["harness"]["source"]["files"]["harness/base/files.cc"] = sha256("another");
  write_file_atomically(run / "run.json", dump_indented(record));
  EXPECT_THAT(assay({"audit", "--strict"}),
              exits(1, "this installation differs", "2 files: harness/base/files.cc"));
}

TEST_F(Installed, ChecksTheDefaultModelAgainstItsManifest) {
  const std::string folder = replace_all(kDefaultModel, "/", "--");
  const Json manifest = read_json_file(home / "manifests" / (folder + ".json"));
  // Every file is there, and none is the real one.
  const std::string snapshot =
      "cache/models--" + folder + "/snapshots/" + manifest.at("revision").get<std::string>() + "/";
  for (const auto& file : manifest.at("files").items()) here.write(snapshot + file.key(), "{}");
  const CommandResult result =
      assay({"run", "suite.json", "--route", "route.json"}, {"HF_HUB_CACHE=" + (here / "cache").string()});
  EXPECT_THAT(result, exits(2, "manifest", "tokenizer.json"));
  EXPECT_THAT(result.error_output, Not(HasSubstr("is not checked")));
}

TEST_F(Installed, HoldsAllThatTheTransformersRouteNeeds) {
  // In place of conda: it makes an environment whose Python tells what it was asked to run.
  const fs::path manager = here.write("bin/micromamba", R"(#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
printf '#!/bin/sh\n[ "$1" = -m ] || { cat "$3" >started.py; exit 1; }\n' >"$2/bin/python"
chmod +x "$2/bin/python"
)");
  fs::permissions(manager, fs::perms::owner_all);
  const auto before = installed_files();
  EXPECT_THAT(assay({"run", "suite.json", "--model", "model", "--route", "transformers"},
                    {"PATH=" + manager.parent_path().string() + ":/usr/bin:/bin"}),
              exits(3, "installing the transformers", "the runner died"));
  EXPECT_EQ(read_file(here / "started.py"), read_file(source_path("runners/transformers/main.py")));
  for (const auto& module : fs::directory_iterator(source_path("runners/transformers/assay_transformers"))) {
    if (module.path().extension() != ".py") continue;
    EXPECT_TRUE(fs::exists(home / module.path().lexically_relative(source_path("")))) << module.path();
  }
  EXPECT_EQ(installed_files(), before);
}

// The items of a YAML file's lists that have a version, by name, as "1.2" or "1.2 build". Both spellings of a
// pin are read: name=1.2=build, and name 1.2.* build.
std::multimap<std::string, std::string> pins_in(std::string_view file) {
  const std::regex pin(R"( *- ([\w-]+)[ =]([0-9.]*[0-9])(?:\.\*)?(?:[ =]([\w*]+))? *(?:#.*)?)");
  const std::string text = read_file(source_path(file));
  std::multimap<std::string, std::string> pins;
  for (const std::string_view line : split(text, '\n')) {
    std::match_results<std::string_view::const_iterator> parts;
    if (!std::regex_match(line.begin(), line.end(), parts, pin)) continue;
    pins.emplace(parts.str(1), trim(parts.str(2) + " " + parts.str(3)));
  }
  return pins;
}

TEST(Recipe, PinsWhatTheEnvironmentPins) {
  auto expected = pins_in("environment.yml");
  ASSERT_GT(expected.size(), 20U);
  for (const char* unneeded : {"benchmark", "ccache", "cpp-httplib", "gtest", "rapidcheck"}) {
    expected.erase(unneeded);
  }
  expected.insert(*expected.find("libtorch"));  // to build, and to run
  auto pins = pins_in("recipe/recipe.yaml");
  pins.erase("sysroot_linux-64");
  EXPECT_THAT(pins, testing::ContainerEq(expected));
}

TEST(Recipe, HasTheProgramsVersion) {
  const std::string printed = run_command({{program("assay"), "--version"}}, Seconds(60)).output;
  std::smatch version;
  ASSERT_TRUE(std::regex_search(printed, version, std::regex(R"(\d+\.\d+\.\d+)"))) << printed;
  EXPECT_THAT(read_file(source_path("recipe/recipe.yaml")), HasSubstr("  version: " + version.str() + "\n"));
}

}  // namespace
}  // namespace assay
