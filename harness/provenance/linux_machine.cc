#include "harness/provenance/linux_machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <set>
#include <string_view>

#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Those that choose kernels. They are kept apart because "sme" on x86 is memory encryption.
constexpr std::string_view kX86InstructionSets =
    "avx avx2 fma f16c avx_vnni avx512f avx512_vnni avx512_bf16 avx512_fp16 amx_bf16 amx_fp16 amx_int8";
constexpr std::string_view kArmInstructionSets = "asimd asimdhp asimddp bf16 i8mm sve sve2 sme";

constexpr std::int64_t kNoQuota = std::numeric_limits<std::int64_t>::max();

// From the first line "key : value".
std::string_view value_of(std::string_view text, std::string_view key, char separator = ':') {
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t end_of_key = line.find(separator);
    if (end_of_key != std::string_view::npos && trim(line.substr(0, end_of_key)) == key) {
      return trim(line.substr(end_of_key + 1));
    }
  }
  return {};
}

std::int64_t number_or_zero(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// "No limit" is "max" in version 2 of control groups, and -1 in version 1.
std::int64_t quota_of_group(const fs::path& group) {
  std::string limit = read_if_there(group / "cpu.max");
  if (limit.empty()) {
    limit = read_if_there(group / "cpu.cfs_quota_us") + " " + read_if_there(group / "cpu.cfs_period_us");
  }
  const std::vector<std::string_view> words = split(limit, ' ');
  const std::int64_t quota = number_or_zero(words.front());
  const std::int64_t period = number_or_zero(words.back());
  return quota > 0 && period > 0 ? quota / period : kNoQuota;
}

// The folders of this process's control groups and of all their parents.
std::vector<fs::path> groups_of(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> groups;
  // A container sees its own group at the top, whatever /proc says.
  const std::string memberships =
      fmt::format("{}\n0::/\n0:{}:/", read_if_there(root / "proc/self/cgroup"), controller);
  for (const std::string_view line : split(memberships, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && std::ranges::count(split(fields[1], ','), controller) == 0) continue;

    groups.push_back(root / "sys/fs/cgroup" / fields[1]);
    const fs::path below = fs::path(line.substr(fields[0].size() + fields[1].size() + 2)).relative_path();
    for (const fs::path& name : below) groups.push_back(groups.back() / name);
  }
  return groups;
}

// What the system can take back, such as cached files, does not count as used. In version 2 or 1.
std::int64_t spare_in_group(const fs::path& group) {
  const std::int64_t limit =
      number_or_zero(read_if_there(group / "memory.max") + read_if_there(group / "memory.limit_in_bytes"));
  if (limit <= 0) return kNoQuota;
  const std::string used = read_if_there(group / "memory.stat");
  return limit - number_or_zero(value_of(used, "anon", ' ')) -
         number_or_zero(value_of(used, "total_rss", ' '));
}

}  // namespace

CpuModel read_cpu_model(const fs::path& root) {
  const std::string cpuinfo = read_if_there(root / "proc/cpuinfo");
  CpuModel model{.name = std::string(value_of(cpuinfo, "model name"))};
  if (const std::string_view part = value_of(cpuinfo, "CPU part"); model.name.empty() && !part.empty()) {
    model.name = fmt::format("Arm implementer {} part {}", value_of(cpuinfo, "CPU implementer"), part);
  }
  const std::string_view x86_flags = value_of(cpuinfo, "flags");
  const std::vector<std::string_view> flags =
      split(x86_flags.empty() ? value_of(cpuinfo, "Features") : x86_flags, ' ');
  for (const std::string_view name :
       split(x86_flags.empty() ? kArmInstructionSets : kX86InstructionSets, ' ')) {
    if (std::ranges::count(flags, name) > 0) model.instruction_sets.emplace_back(name);
  }
  return model;
}

int count_usable_cores(const fs::path& root, const std::vector<int>& affinity) {
  std::set<std::string> cores;
  for (const int cpu : affinity) {
    const std::string siblings =
        read_if_there(root / fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
    cores.insert(siblings.empty() ? std::to_string(cpu) : siblings);
  }
  auto usable = static_cast<std::int64_t>(cores.size());
  for (const fs::path& group : groups_of(root, "cpu")) usable = std::min(usable, quota_of_group(group));
  return static_cast<int>(std::max<std::int64_t>(usable, 1));
}

std::uint64_t read_spare_memory(const fs::path& root) {
  std::int64_t bytes = 1024 * number_or_zero(value_of(read_if_there(root / "proc/meminfo"), "MemAvailable"));
  for (const fs::path& group : groups_of(root, "memory")) bytes = std::min(bytes, spare_in_group(group));
  return std::max<std::int64_t>(bytes, 0);
}

}  // namespace assay
