// The Python packages that a program's libraries come from, as LibTorch does from PyTorch's wheel.
#pragma once

#include <filesystem>
#include <vector>

#include "harness/provenance/inventory.h"

namespace assay {

// Each installed distribution whose RECORD lists one of the `loaded` libraries. In no fixed order.
std::vector<Package> python_packages_holding(const std::vector<std::filesystem::path>& loaded);

}  // namespace assay
