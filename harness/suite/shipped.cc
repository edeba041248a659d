#include "harness/suite/shipped.h"

#include <algorithm>
#include <vector>

#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {

std::optional<fs::path> assay_home() {
  if (const std::optional<std::string> home = environment_variable("ASSAY_HOME")) return *home;
  for (fs::path folder = executable_path(); folder.has_relative_path();) {
    folder = folder.parent_path();
    // In this order, because a prefix such as the user's home may have a suites/ of its own.
    for (const fs::path& home : {folder / "share/assay", folder}) {
      if (std::error_code error; fs::exists(home / "suites/diagnostic.json", error)) return home;
    }
  }
  return std::nullopt;
}

fs::path find_suite(const std::string& suite) {
  std::error_code error;
  if (fs::exists(suite, error) && !fs::is_directory(suite, error)) return suite;
  std::vector<std::string> shipped;
  if (const std::optional<fs::path> home = assay_home()) {
    for (const fs::directory_entry& entry : fs::directory_iterator(*home / "suites", error)) {
      if (entry.path().extension() != ".json") continue;
      if (entry.path().stem() == suite) return entry.path();
      shipped.push_back(entry.path().stem());
    }
  }
  std::ranges::sort(shipped);
  throw InputError("\"{}\" is neither a suite file nor a shipped suite{}", suite,
                   suggestion_or_list(suite, shipped));
}

fs::path find_route(const fs::path& route, const fs::path& folder) {
  std::error_code error;
  fs::path file = folder / route;
  const std::optional<fs::path> home = assay_home();
  if (!home || route.has_parent_path() || (fs::exists(file, error) && !fs::is_directory(file, error)))
    return file;
  const fs::path shipped = *home / "suites/routes" / (route.string() + ".json");
  return fs::exists(shipped, error) ? shipped : file;
}

bool is_shipped_suite(const fs::path& file) {
  const std::optional<fs::path> home = assay_home();
  std::error_code error;
  return home && fs::equivalent(file, *home / "suites" / file.filename(), error);
}

}  // namespace assay
