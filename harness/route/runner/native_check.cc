#include "harness/route/runner/native_check.h"

#include "harness/base/child_process.h"
#include "harness/base/errors.h"
#include "harness/base/files.h"
#include "harness/base/strings.h"

namespace assay {

std::optional<std::string> refusal_of_config(const RouteSpec& spec, const fs::path& folder) {
  const fs::path runner = executable_path().parent_path() / "assay-libtorch";
  if (!spec.starts_built_runner() || spec.model_path || !fs::exists(runner)) return std::nullopt;
  ChildProcess process({.argv = {runner, "--check-config", folder}});
  if (process.stop(Seconds(60)) != static_cast<int>(ExitCode::kBadInput)) return std::nullopt;
  return std::string(trim(process.error_output()));
}

}  // namespace assay
