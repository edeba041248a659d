#include "harness/provenance/conda_packages.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "harness/base/files.h"

namespace assay {
namespace {

using Names = std::set<std::string>;

// conda-meta/NAME-VERSION-BUILD.json, where only the name may hold hyphens.
std::optional<Package> package_of(const fs::path& record) {
  if (record.extension() != ".json") return std::nullopt;
  const std::string stem = record.stem();
  const std::size_t build = stem.rfind('-');
  if (build == std::string::npos || build == 0) return std::nullopt;
  const std::size_t version = stem.rfind('-', build - 1);
  if (version == std::string::npos) return std::nullopt;
  return Package{.kind = "conda",
                 .name = stem.substr(0, version),
                 .version = stem.substr(version + 1, build - version - 1),
                 .build = stem.substr(build + 1)};
}

// Those directly in lib/. The text is searched and not parsed: an environment's records can take 100 MB.
Names shared_libraries_in(const fs::path& record) {
  const std::string text = read_if_there(record);
  constexpr std::string_view kStart = "\"lib/";
  Names names;
  for (std::size_t at = text.find(kStart); at != std::string::npos; at = text.find(kStart, at)) {
    at += kStart.size();
    const std::string_view name = std::string_view(text).substr(at, text.find_first_of("\"/", at) - at);
    if (name.ends_with(".so") || name.ends_with(".dylib") || name.find(".so.") != std::string_view::npos) {
      names.emplace(name);
    }
  }
  return names;
}

void correct_by(const fs::path& environment, const Names& loaded, std::vector<Package>& packages) {
  std::error_code error;
  for (const fs::directory_entry& record : fs::directory_iterator(environment / "conda-meta", error)) {
    const std::optional<Package> installed = package_of(record.path());
    if (!installed || std::ranges::count(packages, *installed) > 0) continue;
    const Names libraries = shared_libraries_in(record.path());
    if (libraries.empty()) continue;
    const auto namesake = std::ranges::find_if(packages, [&](const Package& package) {
      return package.kind == installed->kind && package.name == installed->name;
    });
    if (namesake != packages.end()) {
      *namesake = *installed;
    } else if (std::ranges::any_of(libraries,
                                   [&](const std::string& name) { return loaded.contains(name); })) {
      packages.push_back(*installed);
    }
  }
}

}  // namespace

std::vector<Package> packages_in_use(std::vector<Package> built_with, const std::vector<fs::path>& loaded) {
  std::map<fs::path, Names> by_environment;
  for (const fs::path& library : loaded) {
    const fs::path folder = library.parent_path();
    if (folder.filename() == "lib") by_environment[folder.parent_path()].insert(library.filename());
  }
  for (const auto& [environment, names] : by_environment) correct_by(environment, names, built_with);
  return built_with;
}

}  // namespace assay
