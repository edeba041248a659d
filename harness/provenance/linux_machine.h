// The processor and the memory, as Linux describes them in /proc and /sys. `root` is "/" outside tests. A
// file that is missing is no error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace assay {

struct CpuModel {
  std::string name;
  std::vector<std::string> instruction_sets;
};

CpuModel read_cpu_model(const std::filesystem::path& root);

// The physical cores behind the logical ones in `affinity`, within the tightest CPU quota of this process's
// control group and its parents. A quota rounds down, since a thread that is throttled stalls the others.
// At least 1.
int count_usable_cores(const std::filesystem::path& root, const std::vector<int>& affinity);

// The bytes that this process could still take, within the limits of its control groups.
std::uint64_t read_spare_memory(const std::filesystem::path& root);

}  // namespace assay
