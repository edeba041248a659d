#include "harness/provenance/inventory.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <set>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#include "harness/base/files.h"
#include "harness/base/strings.h"
#include "harness/provenance/conda_packages.h"
#include "harness/provenance/embedded.h"
#include "harness/provenance/python_packages.h"
#include "harness/provenance/source.h"

namespace assay {
namespace {

std::vector<Package> embedded_packages() {
  std::vector<Package> packages;
  for (const std::string_view line : split(kEmbedded.packages, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() != 4) continue;
    packages.push_back({.kind = std::string(words[0]),
                        .name = std::string(words[1]),
                        .version = std::string(words[2]),
                        .build = std::string(words[3])});
  }
  return packages;
}

// The program itself comes first.
std::vector<std::string> loaded_images() {
  std::vector<std::string> paths;
#ifdef __APPLE__
  for (std::uint32_t index = 0; index < _dyld_image_count(); ++index) {
    if (const char* path = _dyld_get_image_name(index)) paths.emplace_back(path);
  }
#else
  const auto add = [](dl_phdr_info* image, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(image->dlpi_name);
    return 0;
  };
  ::dl_iterate_phdr(add, &paths);
#endif
  return paths;
}

std::vector<fs::path> loaded_libraries() {
  const std::vector<std::string> images = loaded_images();
  std::vector<fs::path> libraries;
  for (std::size_t index = 1; index < images.size(); ++index) {
    const fs::path path = images[index];
    if (!path.has_parent_path()) continue;  // the kernel's vDSO
    std::error_code error;                  // macOS's own libraries are in a cache, not in files
    const fs::path resolved = fs::canonical(path, error);
    libraries.push_back(error ? path : resolved);
  }
  return libraries;
}

Software describe_software() {
  const std::vector<fs::path> libraries = loaded_libraries();
  std::vector<Package> packages = packages_in_use(embedded_packages(), libraries);
  std::ranges::move(python_packages_holding(libraries), std::back_inserter(packages));
  std::ranges::sort(packages, {}, [](const Package& p) { return std::tie(p.kind, p.name, p.version); });
  std::set<std::string> names;
  for (const fs::path& library : libraries) names.insert(library.filename());
  return {.compiler = kEmbedded.compiler,
          .flags = kEmbedded.flags,
          .packages = std::move(packages),
          .libraries = {names.begin(), names.end()}};
}

std::optional<double> load_average() {
  double load = 0;
  if (::getloadavg(&load, 1) != 1) return std::nullopt;
  return std::round(load * 100) / 100;
}

}  // namespace

Inventory take_inventory() {
  return {.hardware = detect_hardware(),
          .software = describe_software(),
          .source = embedded_source(),
          .load_average = load_average()};
}

}  // namespace assay
