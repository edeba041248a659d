// The processor, as Linux describes it in /proc and /sys. `root` is "/" outside tests. A file that is
// missing is no error.
#pragma once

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

}  // namespace assay
