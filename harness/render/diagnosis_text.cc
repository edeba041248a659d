#include "harness/render/diagnosis_text.h"

#include <fmt/ranges.h>
#include "harness/render/check_text.h"
#include "harness/render/grid.h"

namespace assay {
namespace {

std::string render_runner(const HelloReply& hello) {
  const Hardware& hardware = hello.inventory.hardware;
  Grid devices{{{"device"}, {"works"}, {"detail"}}};
  for (const DeviceStatus& device : hello.devices) {
    devices.rows.push_back({device.name, device.usable ? "yes" : "no", device.detail});
  }
  return printable_lines(fmt::format("runner: {} (protocol {}), with the methods {}\n"
                                     "machine: {}, {} {}, {} usable cores, {} GiB\n\n",
                                     hello.runner, hello.protocol, fmt::join(hello.methods, ", "),
                                     hardware.cpu, hardware.system, hardware.architecture,
                                     hardware.usable_cores, hardware.memory_bytes >> 30U)) +
         to_terminal(devices) + '\n';
}

std::string render_model(const Diagnosis& found) {
  if (found.model_files.empty()) return "";
  std::string lines = fmt::format("model: {}, which loads\n", found.architecture);
  for (const auto& [name, digest] : found.model_files) {
    lines += fmt::format("  {}  {}\n", digest.sha256, name);
  }
  return printable_lines(lines) + '\n';
}

}  // namespace

std::string render_diagnosis(const Diagnosis& found) {
  std::string text = (found.runner ? render_runner(*found.runner) : "") + render_model(found);
  if (found.server) {
    for (const auto& [key, value] : *found.server)
      text += printable_lines(fmt::format("{}: {}\n", key, value));
  }
  return text + render_check_result(found.checked);
}

Json diagnosis_to_json(const Diagnosis& found) {
  Json json = check_result_to_json(found.checked);
  if (found.server) json["details"] = *found.server;
  if (const std::optional<HelloReply>& hello = found.runner) {
    json.update({{"runner", hello->runner},
                 {"methods", hello->methods},
                 {"devices", hello->devices},
                 {"hardware", hello->inventory.hardware}});
  }
  if (!found.model_files.empty()) json["model_files"] = found.model_files;
  return json;
}

}  // namespace assay
