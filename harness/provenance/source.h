// The hashed source: the files of harness/ and runners/, the build files and the environment files, without
// tests, benchmarks, dotfiles and what editors and tools leave behind.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "harness/provenance/inventory.h"

namespace assay {

// What this program was built from.
Source embedded_source();

// SHA-256 by path, as a build of `checkout` would embed them now. Empty if it holds no such files.
std::map<std::string, std::string> hash_source_tree(const std::filesystem::path& checkout);

}  // namespace assay
