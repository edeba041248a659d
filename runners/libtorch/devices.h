// Which devices work, and the process-wide settings that shape their numbers.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/protocol/messages.h"
#include "harness/provenance/inventory.h"
#include "runners/libtorch/aten.h"

namespace assay::libtorch {

// Nothing if the device has just computed a small product correctly.
std::optional<std::string> why_unusable(at::Device device);

// The CPU, each CUDA device and MPS. Trying a GPU takes some of its memory for good, so with a name that
// choose_device takes, the GPUs that it would not try are left out.
std::vector<DeviceStatus> survey_devices(const Hardware& hardware, const std::optional<std::string>& wanted);

struct ChosenDevice {
  at::Device device;
  std::string name;  // as in DeviceStatus
  std::vector<std::string> warnings;
};

// `name` is auto, cpu, cuda, cuda:N or mps, or else an InputError. A device that does not work is an
// EnvironmentError; only auto moves on to another.
ChosenDevice choose_device(std::string_view name, const Hardware& hardware);

// Makes `device` the current one, sets the thread count, and turns off cuDNN's attention and all sums in less
// than float32. Returns what to record of that.
std::map<std::string, std::string> prepare_device(at::Device device, int threads);

// Waits until the device has finished all that it was given.
void synchronize(at::Device device);

}  // namespace assay::libtorch
