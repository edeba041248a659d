#include "harness/provenance/python_packages.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <system_error>

#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// nvidia/cu13/lib/libcublas.so lies as deep in site-packages as any.
constexpr int kMostFolders = 3;

// The folder is NAME-VERSION.dist-info, with underscores for the hyphens of either.
Package distribution_of(const fs::path& folder) {
  const std::string stem = folder.stem();
  const std::size_t hyphen = std::min(stem.find('-'), stem.size());
  return {.kind = "pypi",
          .name = replace_all(to_lower(stem.substr(0, hyphen)), "_", "-"),
          .version = stem.substr(std::min(hyphen + 1, stem.size()))};
}

}  // namespace

std::vector<Package> python_packages_holding(const std::vector<fs::path>& loaded) {
  // By each folder that may be a site-packages: how its records would start the libraries' lines.
  std::map<fs::path, std::vector<std::string>> lines;
  for (const fs::path& library : loaded) {
    fs::path folder = library.parent_path();
    for (int up = 0; up < kMostFolders && folder.has_relative_path(); ++up) {
      folder = folder.parent_path();
      lines[folder].push_back('\n' + library.lexically_relative(folder).generic_string() + ',');
    }
  }

  std::vector<Package> packages;
  for (const auto& [folder, starts] : lines) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().extension() != ".dist-info") continue;
      const std::string record = '\n' + read_if_there(entry.path() / "RECORD");
      if (std::ranges::any_of(
              starts, [&](const std::string& start) { return record.find(start) != std::string::npos; })) {
        packages.push_back(distribution_of(entry.path()));
      }
    }
  }
  return packages;
}

}  // namespace assay
