#include "harness/measure/doctor.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/interrupt.h"
#include "harness/hub/model_source.h"
#include "harness/route/remote/route_host.h"
#include "harness/route/route.h"
#include "harness/route/runner/far_side.h"

namespace assay {
namespace {

void judge_devices(const HelloReply& hello, const RouteSpec& spec, CheckResult& checked) {
  const std::string wanted = execution_of(spec.settings).device;
  const bool found = std::ranges::any_of(hello.devices, [&](const DeviceStatus& device) {
    return device.usable &&
           (wanted == "auto" || device.name == wanted || device.name.starts_with(wanted + ':'));
  });
  if (!found) checked.failures.push_back(fmt::format("the runner has no usable device \"{}\"", wanted));
  const bool gpu_works = std::ranges::any_of(
      hello.devices, [](const DeviceStatus& device) { return device.usable && device.name != "cpu"; });
  if (!gpu_works && !hello.inventory.hardware.gpus.empty()) {
    checked.notes.push_back(fmt::format("a GPU is present ({}), but this runner cannot use it",
                                        hello.inventory.hardware.gpus.front().name));
  }
}

// Only a model that the route names is loaded: any other may never be meant for that machine.
FarSide examine_runner(const RouteSpec& spec, CheckResult& checked) {
  const bool names_model = spec.model_path || (!spec.prefix.empty() && spec.settings.model);
  const std::optional<LocalModel> here = names_model && spec.settings.model
                                             ? find_local_model(*spec.settings.model, ModelParts::kTextOnly)
                                             : std::nullopt;
  FarSide far =
      probe_far_side(spec, here ? here->folder : std::filesystem::path(), execution_of(spec.settings));
  if (far.hello) judge_devices(*far.hello, spec, checked);
  if (far.fault) {
    checked.failures.push_back(far.fault->message);
  } else if (far.model_files.empty() && host_of(spec).kind != RouteHost::Kind::kHere) {
    checked.notes.emplace_back(
        "no model was tried on the far side; give the route a \"model_path\" for that");
  }
  const auto tokenizer = far.model_files.find("tokenizer.json");
  if (here && tokenizer != far.model_files.end() &&
      tokenizer->second != digest_file(here->folder / tokenizer->first)) {
    checked.failures.push_back(
        fmt::format("the route's model has another tokenizer.json than {}", here->name));
  }
  return far;
}

ChosenModel model_unfetched(const std::string& model) {
  if (const std::optional<LocalModel> local = find_local_model(model, ModelParts::kTextOnly))
    return {local->folder, local->name, local->revision};
  const ModelName name = parse_model_name(model).value_or(ModelName{model, "main"});
  return {.name = name.repository, .revision = name.revision};
}

std::map<std::string, std::string> examine_server(const RouteSpec& spec, CheckResult& checked) {
  RouteNeeds needs{.execution = execution_of(spec.settings),
                   .methods = spec.settings.methods.value_or(std::vector<std::string>())};
  if (spec.settings.model || !can_go_without_model(spec))
    needs.model = model_unfetched(RunSettings(spec.settings).model);
  const std::unique_ptr<Route> route = make_route(spec);
  std::map<std::string, std::string> found;
  try {
    const RouteFacts facts = route->start(needs);
    found = facts.details;
    found["weights"] = facts.weights;
    if (facts.context_length) found["context_length"] = std::to_string(*facts.context_length);
    checked.notes = facts.warnings;
  } catch (const std::runtime_error& error) {
    throw_if_interrupted();
    checked.failures.emplace_back(error.what());
  }
  if (const std::optional<std::string> stopped = route->stop()) checked.notes.push_back(*stopped);
  return found;
}

}  // namespace

Diagnosis diagnose(const RouteSpec& spec) {
  Diagnosis found;
  if (spec.server) {
    found.server = examine_server(spec, found.checked);
    return found;
  }
  FarSide far = examine_runner(spec, found.checked);
  found.runner = std::move(far.hello);
  found.architecture = std::move(far.architecture);
  found.model_files = std::move(far.model_files);
  std::vector<std::string>& notes = found.checked.notes;
  if (spec.file.empty()) {
    notes.emplace_back("the transformers runner was not tried; --route transformers checks it");
  }
  if (!spec.model_path && !find_local_model(kDefaultModel, ModelParts::kAll)) {
    notes.push_back(fmt::format("{} is not in the cache yet; the first run downloads it", kDefaultModel));
  }
  return found;
}

}  // namespace assay
