#include <memory>
#include "harness/cli/commands.h"
#include "harness/measure/doctor.h"
#include "harness/render/diagnosis_text.h"

namespace assay {
namespace {

ExitCode execute_doctor(const std::optional<std::string>& route_file, const Invocation& invocation) {
  const Diagnosis found = diagnose(route_in(route_file));
  print(invocation.json ? dump_indented(diagnosis_to_json(found)) + '\n' : render_diagnosis(found));
  return found.checked.failures.empty() ? ExitCode::kDone : ExitCode::kEnvironment;
}

}  // namespace

Action declare_doctor(Arguments& arguments) {
  const auto route = std::make_shared<std::optional<std::string>>();
  arguments.option("--route", "FILE", *route, "Check the far end of this route");
  return {[route](const Invocation& invocation) { return execute_doctor(*route, invocation); },
          [route](const Invocation& /*invocation*/) { return route_in(*route).starts_built_runner(); }};
}

}  // namespace assay
