// What differs between two inventories.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "harness/provenance/inventory.h"

namespace assay {

// The keys that only one map has, or whose values differ, sorted.
template <typename Value>
std::vector<std::string> differing_keys(const std::map<std::string, Value>& a,
                                        const std::map<std::string, Value>& b) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : a) {
    if (const auto other = b.find(key); other == b.end() || other->second != value) keys.push_back(key);
  }
  for (const auto& [key, value] : b) {
    if (!a.contains(key)) keys.push_back(key);
  }
  std::ranges::sort(keys);
  return keys;
}

// The compiler, its flags and each package's version and build, by name.
inline std::map<std::string, std::string> dependency_versions(const Software& software) {
  std::map<std::string, std::string> versions{{"compiler", software.compiler},
                                              {"compiler flags", software.flags}};
  for (const Package& package : software.packages) {
    // A crate can be there in two versions.
    std::string& version = versions[package.kind + " " + package.name];
    version +=
        (version.empty() ? "" : ", ") + package.version + (package.build.empty() ? "" : " ") + package.build;
  }
  return versions;
}

}  // namespace assay
