// When an HTTP request is tried again, and after how long.
#pragma once

#include <optional>

#include "harness/base/child_process.h"

namespace assay {

// A fault may be the request's own. A limit says nothing about the request, so it never makes a failed row.
enum class Setback : char { kNone, kFault, kLimit };

Setback setback_of(int status);

// The retries of one request.
class Backoff {
 public:
  // How long to wait before the next attempt; nothing if there is to be none.
  std::optional<Seconds> next(Setback setback, std::optional<Seconds> asked);

  int retries() const { return faults_ + limits_; }

 private:
  int faults_ = 0;
  int limits_ = 0;
  Seconds waited_{0};
};

}  // namespace assay
