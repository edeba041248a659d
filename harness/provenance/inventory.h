// What a program ran on and was made from. The harness and each runner report their own. Nothing here
// holds a path, a host name or a user name.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.h"

namespace assay {

struct Gpu {
  std::string name;
  std::uint64_t memory_bytes = 0;
  std::string driver;

  bool operator==(const Gpu&) const = default;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Gpu, name, memory_bytes, driver)

struct Hardware {
  std::string system;        // "Linux 6.1.0"
  std::string architecture;  // "x86_64"
  std::string cpu;
  std::vector<std::string> instruction_sets;  // those that choose kernels: "avx2", "avx512_bf16"
  int logical_cores = 0;
  int usable_cores = 0;  // physical cores within this process's affinity and CPU quota
  std::uint64_t memory_bytes = 0;
  std::vector<Gpu> gpus;

  bool operator==(const Hardware&) const = default;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Hardware, system, architecture, cpu, instruction_sets, logical_cores,
                                usable_cores, memory_bytes, gpus)

struct Package {
  std::string kind;  // "conda", "cargo" or "pypi"
  std::string name;
  std::string version;
  std::string build;

  bool operator==(const Package&) const = default;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Package, kind, name, version, build)

struct Software {
  std::string compiler;
  std::string flags;
  std::vector<Package> packages;       // sorted by kind and name
  std::vector<std::string> libraries;  // file names of the shared libraries now loaded, sorted

  bool operator==(const Software&) const = default;
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Software, compiler, flags, packages, libraries)

// Embedded when the program is built, so it describes the binary and not the checkout.
struct Source {
  std::optional<std::string> commit;         // absent outside a git checkout
  std::optional<bool> differs_from_commit;   // whether any of `files` did
  std::map<std::string, std::string> files;  // SHA-256 by path in the repository
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Source, commit, differs_from_commit, files)

struct Inventory {
  Hardware hardware;
  Software software;
  Source source;
  std::optional<double> load_average;  // over the last minute
};
ASSAY_JSON_STRUCT_WITH_DEFAULTS(Inventory, hardware, software, source, load_average)

// What cannot be found out on this platform is left empty; neither function throws for that.
Hardware detect_hardware();
Inventory take_inventory();

// What this process could take now without being ended for it. On macOS, which swaps, half of all.
std::uint64_t spare_memory_bytes();

}  // namespace assay
