#include "harness/suite/suite_list.h"

#include <algorithm>
#include <system_error>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/interrupt.h"
#include "harness/base/json.h"
#include "harness/base/limits.h"
#include "harness/suite/generator.h"
#include "harness/suite/shipped.h"
#include "harness/suite/suite_file.h"

namespace assay {
namespace {

// A larger file is somebody's data, and would hold the list up.
constexpr std::size_t kMostBytes = 256 * kMebibyte;

std::vector<fs::path> json_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && (name.ends_with(".json") || name.ends_with(".json.gz")) &&
        entry.is_regular_file(error) && entry.file_size(error) <= kMostBytes) {
      files.push_back(entry.path().lexically_normal());
    }
  }
  std::ranges::sort(files);
  return files;
}

// True also of a suite with a mistake in it, which its owner would want to hear of.
bool is_meant_as_suite(const fs::path& file) {
  std::string text;
  try {
    text = read_suite_text(file);
  } catch (const InputError&) {
    return false;
  }
  const auto mentions = [&](std::string_view key) { return text.find(key) != std::string::npos; };
  if (!mentions("\"cases\"") && !mentions("\"generator\"")) return false;
  const std::optional<Json> json = try_parse_json(text);
  if (!json) return true;
  // A saved summary can have "cases" too.
  return (json->contains("cases") || json->contains("generator")) && !json->contains("sha256");
}

ListedSuite look_at(const fs::path& file, bool is_shipped) {
  ListedSuite listed{.file = file, .is_shipped = is_shipped, .name = file.stem()};
  try {
    const Suite suite = read_suite_file(file);
    listed.name = suite.name;
    listed.description = suite.description;
    listed.cases = suite.cases.empty() ? suite.generator->case_count() : suite.cases.size();
  } catch (const InputError& error) {
    listed.error = error.what();
  }
  return listed;
}

}  // namespace

std::vector<ListedSuite> survey_suites(const fs::path& root) {
  std::vector<ListedSuite> suites;
  if (const std::optional<fs::path> home = assay_home()) {
    for (const fs::path& file : json_files(*home / "suites")) suites.push_back(look_at(file, true));
  }
  for (const fs::path& folder : {root, root / "suites"}) {
    for (const fs::path& file : json_files(folder)) {
      throw_if_interrupted();
      if (!is_shipped_suite(file) && is_meant_as_suite(file)) suites.push_back(look_at(file, false));
    }
  }
  return suites;
}

}  // namespace assay
