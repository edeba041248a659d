// Why a runner's output closed: the runner ended, or the way to it did.
#pragma once

#include <string>

#include "harness/base/errors.h"
#include "harness/route/route_file.h"

namespace assay {

struct FarSideFault {
  enum class Cause : char { kUnreachable, kNoCommand, kOtherProtocol, kNoModel, kOther };
  Cause cause = Cause::kOther;
  std::string message;  // names the cause; pass it through without_far_names() for a record
};

// An EnvironmentError that a probe can sort.
class FarSideError : public EnvironmentError {
 public:
  explicit FarSideError(const FarSideFault& fault)
      : EnvironmentError("{}", fault.message), cause_(fault.cause) {}
  FarSideFault::Cause cause() const { return cause_; }

 private:
  FarSideFault::Cause cause_;
};

struct RunnerExit {
  int status = 0;  // of the prefix's program, if there is one
  std::string error_output;
  bool had_answered = false;
};

// The cause is kUnreachable if the connection or the allocation was lost or never made.
FarSideFault explain_exit(const RouteSpec& spec, const RunnerExit& exit);

}  // namespace assay
