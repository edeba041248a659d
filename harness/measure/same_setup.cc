#include "harness/measure/same_setup.h"

#include <fmt/ranges.h>

#include "harness/analysis/differing_keys.h"
#include "harness/base/errors.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

std::string describe_change(const std::vector<std::string>& differing, std::string_view what) {
  return fmt::format("{} changed since the run started ({})", what,
                     abbreviate(fmt::to_string(fmt::join(differing, ", ")), 300));
}

void require_none(const std::vector<std::string>& differing, std::string_view what) {
  if (!differing.empty()) throw SetupChanged(describe_change(differing, what));
}

[[noreturn]] void refuse_model(const std::vector<std::string>& differing, std::string_view what) {
  throw InputError("{}; restore that, or start a new run", describe_change(differing, what));
}

template <typename T>
std::map<std::string, Json> members_of(const T& value) {
  return Json(value).template get<std::map<std::string, Json>>();
}

// Usable memory and the kernel's release move with a reboot of the same machine.
std::map<std::string, Json> lasting_parts(const Hardware& hardware) {
  std::map<std::string, Json> parts = members_of(hardware);
  parts.erase("memory_bytes");
  parts.erase("system");
  return parts;
}

// Where a server is may change, and so may a key; what it is asked may not.
std::map<std::string, Json> request_parts(const RouteRecord& route) {
  const auto part = [&](const char* key, const Json& absent) {
    return route.definition.contains(key) && !route.definition.at(key).is_null() ? route.definition.at(key)
                                                                                 : absent;
  };
  // The other kind of JSON sorts its keys.
  return {{"stream", part("stream", false)},
          {"extra_body", nlohmann::json(part("extra_body", Json::object())).dump()}};
}

}  // namespace

void require_same_program(std::string_view program, const ProgramRecord& then, const ProgramRecord& now) {
  require_none(differing_keys(then.source.files, now.source.files), fmt::format("the {}'s source", program));
  require_none(differing_keys(dependency_versions(then.software), dependency_versions(now.software)),
               fmt::format("the {}'s dependencies", program));
}

void require_same_model_files(const FileDigests& then, const FileDigests& now) {
  const std::vector<std::string> differing = differing_keys(then, now);
  if (!differing.empty()) refuse_model(differing, "the model's weights or files");
}

void require_same_setup(const RunRecord& then, const RunRecord& now) {
  if (then.route.kind != now.route.kind || then.route.name != now.route.name)
    require_none({"name or kind"}, "the route");
  require_same_model_files(then.model.files, now.model.files);
  if (then.model.tokenizer_sha256 != now.model.tokenizer_sha256) refuse_model({"tokenizer"}, "the model");
  if (then.model.template_sha256 != now.model.template_sha256) refuse_model({"chat template"}, "the model");
  // Before the libraries, which other hardware changes too.
  require_none(differing_keys(lasting_parts(then.hardware), lasting_parts(now.hardware)), "the hardware");
  require_same_program("harness", then.harness, now.harness);
  if (then.runner && now.runner) {
    require_same_program("runner", *then.runner, *now.runner);
    if (then.runner->software.libraries != now.runner->software.libraries) {
      require_none({"loaded libraries"}, "the runner's dependencies");
    }
  }
  require_none(
      differing_keys(members_of(execution_of(then.settings)), members_of(execution_of(now.settings))),
      "a setting");
  require_none(differing_keys(then.route.details, now.route.details), "the route");
  require_none(differing_keys(request_parts(then.route), request_parts(now.route)), "the route");
  if (then.model.weights == "verified" && now.model.weights != "verified") {
    require_none({"nothing shows that it loaded the weights"}, "the server");
  }
}

}  // namespace assay
