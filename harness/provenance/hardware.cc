// detect_hardware and spare_memory_bytes, which inventory.h declares.
#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#else
#include <dlfcn.h>
#include <sched.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "harness/provenance/inventory.h"
#include "harness/provenance/linux_machine.h"

namespace assay {
namespace {

#ifdef __APPLE__

std::string system_text(const char* name) {
  std::array<char, 256> text{};
  std::size_t size = text.size() - 1;
  return ::sysctlbyname(name, text.data(), &size, nullptr, 0) == 0 ? text.data() : "";
}

int system_number(const char* name) {
  int number = 0;
  std::size_t size = sizeof number;
  return ::sysctlbyname(name, &number, &size, nullptr, 0) == 0 ? number : 0;
}

void add_processors(Hardware& hardware) {
  // Under the names that Linux gives them.
  constexpr std::array<std::pair<const char*, const char*>, 6> kInstructionSets = {{
      {"hw.optional.neon", "asimd"},
      {"hw.optional.arm.FEAT_FP16", "asimdhp"},
      {"hw.optional.arm.FEAT_DotProd", "asimddp"},
      {"hw.optional.arm.FEAT_BF16", "bf16"},
      {"hw.optional.arm.FEAT_I8MM", "i8mm"},
      {"hw.optional.arm.FEAT_SME", "sme"},
  }};
  hardware.cpu = system_text("machdep.cpu.brand_string");
  for (const auto& [key, name] : kInstructionSets) {
    if (system_number(key) != 0) hardware.instruction_sets.emplace_back(name);
  }
  hardware.usable_cores = std::max(1, system_number("hw.physicalcpu"));
  // The GPU is part of the chip, shares its memory, and gets its driver with the system.
  if (system_number("hw.optional.arm64") != 0) {
    hardware.gpus.push_back({.name = hardware.cpu,
                             .memory_bytes = hardware.memory_bytes,
                             .driver = "macOS " + system_text("kern.osproductversion")});
  }
}

#else

// Calls a function of NVIDIA's management library, where 0 is success.
template <typename... Args>
bool call_nvml(void* library, const char* name, Args... args) {
  const auto function = reinterpret_cast<int (*)(Args...)>(::dlsym(library, name));
  return function != nullptr && function(args...) == 0;
}

// The library comes with the driver, so it is looked for only when the program runs.
std::vector<Gpu> find_nvidia_gpus() {
  void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr || !call_nvml(library, "nvmlInit_v2")) return {};

  constexpr unsigned kTextSize = 96;
  std::array<char, kTextSize + 1> driver{};
  call_nvml(library, "nvmlSystemGetDriverVersion", driver.data(), kTextSize);
  unsigned count = 0;
  call_nvml(library, "nvmlDeviceGetCount_v2", &count);

  std::vector<Gpu> gpus;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    if (!call_nvml(library, "nvmlDeviceGetHandleByIndex_v2", index, &device)) continue;
    std::array<char, kTextSize + 1> name{};
    call_nvml(library, "nvmlDeviceGetName", device, name.data(), kTextSize);
    std::array<std::uint64_t, 3> total_free_used{};
    call_nvml(library, "nvmlDeviceGetMemoryInfo", device, total_free_used.data());
    gpus.push_back({.name = name.data(), .memory_bytes = total_free_used[0], .driver = driver.data()});
  }
  call_nvml(library, "nvmlShutdown");
  return gpus;
}

std::vector<int> allowed_cpus(int logical_cores) {
  std::array<cpu_set_t, 8> mask{};  // 8,192 processors, the most that a kernel is built for
  std::vector<int> cpus;
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    cpus.resize(static_cast<std::size_t>(logical_cores));
    std::iota(cpus.begin(), cpus.end(), 0);
    return cpus;
  }
  for (std::size_t cpu = 0; cpu < mask.size() * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

void add_processors(Hardware& hardware) {
  static const std::vector<Gpu> kGpus = find_nvidia_gpus();  // starting the driver can take a second
  CpuModel model = read_cpu_model("/");
  hardware.cpu = std::move(model.name);
  hardware.instruction_sets = std::move(model.instruction_sets);
  hardware.usable_cores = count_usable_cores("/", allowed_cpus(hardware.logical_cores));
  hardware.gpus = kGpus;
}

#endif

std::uint64_t system_setting(int name) { return static_cast<std::uint64_t>(std::max(0L, ::sysconf(name))); }

}  // namespace

Hardware detect_hardware() {
  Hardware hardware;
  if (utsname system{}; ::uname(&system) == 0) {
    // What follows the number is free text, and often names whoever built the kernel.
    const std::string release = system.release;
    hardware.system =
        fmt::format("{} {}", system.sysname, release.substr(0, release.find_first_not_of("0123456789.")));
    hardware.architecture = system.machine;
  }
  hardware.logical_cores = static_cast<int>(system_setting(_SC_NPROCESSORS_ONLN));
  hardware.memory_bytes = system_setting(_SC_PHYS_PAGES) * system_setting(_SC_PAGESIZE);
  add_processors(hardware);
  return hardware;
}

std::uint64_t spare_memory_bytes() {
#ifdef __APPLE__
  return detect_hardware().memory_bytes / 2;
#else
  return read_spare_memory("/");
#endif
}

}  // namespace assay
