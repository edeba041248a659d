#include "harness/route/runner/far_side.h"

#include <stdexcept>

#include "harness/base/errors.h"
#include "harness/base/interrupt.h"
#include "harness/route/runner/runner_route.h"

namespace assay {

FarSide probe_far_side(const RouteSpec& spec, const std::filesystem::path& model_folder,
                       const Execution& execution) {
  using Cause = FarSideFault::Cause;
  FarSide far;
  try {
    RunnerRoute route(spec);
    far.hello = route.greet();
    if (spec.model_path || !model_folder.empty()) {
      const LoadReply loaded = route.load(model_folder, execution);
      far.architecture = loaded.architecture;
      far.model_files = loaded.model_files;
    }
  } catch (const FarSideError& error) {
    far.fault = FarSideFault{error.cause(), error.what()};
  } catch (const InputError& error) {
    far.fault = FarSideFault{far.hello ? Cause::kNoModel : Cause::kOtherProtocol, error.what()};
  } catch (const std::runtime_error& error) {
    far.fault = FarSideFault{Cause::kOther, error.what()};
  }
  throw_if_interrupted();
  return far;
}

}  // namespace assay
