#include "runners/libtorch/devices.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <fmt/format.h>
#include <torch/headeronly/version.h>

#include <charconv>
#include <optional>

#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay::libtorch {
namespace {

std::string device_name(at::Device device) { return device.is_mps() ? "mps" : device.str(); }

at::Device cuda_device(int index) { return {at::kCUDA, static_cast<at::DeviceIndex>(index)}; }

int cuda_device_count() { return at::hasCUDA() ? static_cast<int>(at::getNumGPUs()) : 0; }

std::optional<std::string> why_absent(at::Device device) {
  if (device.is_mps() && !at::hasMPS()) return "MPS needs Apple silicon and a build of LibTorch for it";
  if (!device.is_cuda() || device.index() < cuda_device_count()) return std::nullopt;
  if (!at::Context::hasCUDART()) return "this build of LibTorch has no CUDA";
  if (cuda_device_count() == 0) return "CUDA finds no GPU; check the driver and CUDA_VISIBLE_DEVICES";
  return fmt::format("CUDA finds only {}, numbered from 0", counted(cuda_device_count(), "GPU"));
}

// CUDA may number GPUs in another order than the driver does, so a name is given only if all share it.
std::string describe(at::Device device, const Hardware& hardware) {
  if (device.is_cpu()) return hardware.cpu;
  const char* generic = device.is_cuda() ? "CUDA GPU" : "Apple GPU";
  for (const Gpu& gpu : hardware.gpus) {
    if (gpu.name != hardware.gpus.front().name) return generic;
  }
  return hardware.gpus.empty() ? generic : hardware.gpus.front().name;
}

at::Device parse_device(std::string_view name) {
  if (name == "cpu") return at::kCPU;
  if (name == "mps") return {at::kMPS, 0};
  if (name == "cuda") return cuda_device(0);
  if (constexpr std::string_view kNumbered = "cuda:"; name.starts_with(kNumbered)) {
    at::DeviceIndex index = -1;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + kNumbered.size(), end, index).ptr == end && index >= 0) {
      return cuda_device(index);
    }
  }
  throw InputError("unknown device \"{}\"; use auto, cpu, cuda, cuda:N or mps", name);
}

ChosenDevice choose_automatically(const Hardware& hardware) {
#ifdef __APPLE__
  std::vector<at::Device> gpus = {{at::kMPS, 0}};
#else
  std::vector<at::Device> gpus = {cuda_device(0)};
#endif
  for (int index = 1; index < cuda_device_count(); ++index) gpus.push_back(cuda_device(index));

  std::string reason;
  for (const at::Device gpu : gpus) {
    const std::optional<std::string> fault = why_unusable(gpu);
    if (!fault) return {gpu, device_name(gpu), {}};
    reason = *fault;
  }
  ChosenDevice chosen{at::kCPU, "cpu", {}};
  if (!hardware.gpus.empty() || cuda_device_count() > 0) {
    chosen.warnings.push_back(fmt::format("running on the CPU, because this machine's {} cannot be used: {}",
                                          describe(gpus.front(), hardware), reason));
  }
  return chosen;
}

}  // namespace

// A device can be listed and still fail, as when LibTorch has no kernels for its generation.
std::optional<std::string> why_unusable(at::Device device) {
  try {
    if (std::optional<std::string> reason = why_absent(device)) return reason;
    const at::Tensor ones = at::ones({4, 4}, at::device(device).dtype(at::kFloat));
    if (ones.matmul(ones).sum().item<float>() == 64) return std::nullopt;
    return "a small matrix product came out wrong";
  } catch (const c10::Error& error) {
    return std::string(split(error.what_without_backtrace(), '\n').front());
  }
}

std::vector<DeviceStatus> survey_devices(const Hardware& hardware, const std::optional<std::string>& wanted) {
  std::vector<DeviceStatus> statuses;
  bool has_gpu = false;
  const auto add = [&](at::Device device, const std::string& name) {
    const bool is_wanted = !wanted || *wanted == name || (*wanted == "cuda" && name == "cuda:0") ||
                           (*wanted == "auto" && !has_gpu);
    if (!is_wanted && !device.is_cpu() && !why_absent(device)) return;
    const std::optional<std::string> fault = why_unusable(device);
    has_gpu = has_gpu || (!fault && !device.is_cpu());
    statuses.push_back({name, !fault, fault.value_or(describe(device, hardware))});
  };
  add(at::kCPU, "cpu");
  if (cuda_device_count() == 0) add(cuda_device(0), "cuda");
  for (int index = 0; index < cuda_device_count(); ++index)
    add(cuda_device(index), device_name(cuda_device(index)));
  add({at::kMPS, 0}, "mps");
  return statuses;
}

ChosenDevice choose_device(std::string_view name, const Hardware& hardware) {
  if (name == "auto") return choose_automatically(hardware);
  const at::Device device = parse_device(name);
  if (const std::optional<std::string> fault = why_unusable(device)) {
    throw EnvironmentError("the device {} cannot be used: {}. `assay doctor` lists those that can", name,
                           *fault);
  }
  return {device, device_name(device), {}};
}

std::map<std::string, std::string> prepare_device(at::Device device, int threads) {
  if (device.is_cuda()) at::accelerator::setDeviceIndex(device.index());
  at::set_num_threads(threads);
  at::Context& context = at::globalContext();
  context.setAllowTF32CuBLAS(false);
  context.setAllowTF32CuDNN(false);
  // It builds a plan for each new shape, which a decode step always has, at the cost of many steps.
  context.setSDPUseCuDNN(false);
  context.setAllowFP16ReductionCuBLAS(false);
  context.setAllowBF16ReductionCuBLAS(false);
  context.setAllowFP16AccumulationCuBLAS(false);
  context.setAllowFP16BF16ReductionMathSDP(false);
  const auto state = [](bool is_on) { return is_on ? "on" : "off"; };
  constexpr auto kReduced = at::CuBLASReductionOption::AllowReducedPrecisionWithSplitK;
  return {{"libtorch", TORCH_VERSION},
          {"cpu_capability", at::get_cpu_capability()},
          {"tf32", state(context.allowTF32CuBLAS() || context.allowTF32CuDNN())},
          {"cudnn_attention", state(context.userEnabledCuDNNSDP())},
          {"reduced_precision_sums",
           state(context.allowFP16ReductionCuBLAS() == kReduced ||
                 context.allowBF16ReductionCuBLAS() == kReduced || context.allowFP16AccumulationCuBLAS() ||
                 context.allowFP16BF16ReductionMathSDP())}};
}

void synchronize(at::Device device) {
  if (device.is_cuda() || device.is_mps()) at::accelerator::synchronizeDevice(device.index());
}

}  // namespace assay::libtorch
