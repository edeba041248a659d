// Keeps several requests in flight, and hands their answers over in the order in which they were asked.
#pragma once

#include <cstddef>
#include <functional>

#include "harness/base/limits.h"
#include "harness/measure/requester.h"

namespace assay {

struct RequestStream {
  std::size_t count = 0;
  std::function<Slot(std::size_t)> slot_at;  // called in order, one at a time
  std::function<Answer(const Slot&)> ask;    // called from up to `concurrency` threads
  std::function<bool(Answer)> take;          // called on the caller's thread; false ends the stream
};

// A new request starts as soon as any ends, so a slow one does not lower the load. What `ask` throws comes
// out here once every earlier answer is taken. Returns whether all were taken, with nothing left in flight.
bool ask_in_order(const RequestStream& stream, int concurrency);

}  // namespace assay
