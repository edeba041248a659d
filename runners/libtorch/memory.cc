#include "runners/libtorch/memory.h"

#include <ATen/DeviceAccelerator.h>
#include <sys/resource.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

namespace assay::libtorch {
namespace {

// On Linux, getrusage would count what the parent held when it started this process.
std::optional<std::int64_t> high_water_mark() {
#ifdef __APPLE__
  rusage usage{};
  if (::getrusage(RUSAGE_SELF, &usage) == 0) return usage.ru_maxrss;
#else
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (std::int64_t kibibytes = 0; word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
#endif
  return std::nullopt;
}

}  // namespace

PeakMemory MemoryMeter::peak(at::Device device) const {
  PeakMemory peak;
  if (const std::optional<std::int64_t> mark = high_water_mark()) {
    peak.resident_bytes = std::max(peak_before_, *mark > mark_after_ ? *mark : 0);
  }
  if (device.is_cuda()) {
    const auto all = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    peak.device_bytes = at::accelerator::getDeviceStats(device.index()).reserved_bytes[all].peak;
  }
  return peak;
}

void MemoryMeter::leave_out(const std::function<void()>& work) {
  peak_before_ = peak(at::kCPU).resident_bytes.value_or(0);
  work();
#ifdef __GLIBC__
  ::malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // lowers the mark to what is held now
#endif
  mark_after_ = high_water_mark().value_or(0);
}

}  // namespace assay::libtorch
