// Sends each request when it is due, whatever became of the earlier ones.
#pragma once

#include <cstddef>
#include <functional>

#include "harness/record/arrivals.h"

namespace assay {

struct OpenLoop {
  enum class Reply : char { kAnswered, kFailed, kRouteLost };

  Arrivals arrivals;
  int most_in_flight = 1;        // further ones wait here
  std::size_t most_backlog = 0;  // of requests that are due and unanswered, at which the level ends
  // Called from up to `most_in_flight` threads. The level's number is not yet set.
  std::function<Reply(const Arrival&, LoadTimes)> ask;
  std::function<void(std::size_t replies)> progressed;  // on the caller's thread
};

struct LoopEnd {
  const char* ended_by = kEndedByDuration;
  std::size_t requests = 0;  // the first so many were sent
  std::size_t errors = 0;
  bool has_lost_route = false;
};

// Ends early when the backlog is reached, or most requests fail. Returns with nothing in flight, also when it
// passes on what `ask` threw.
LoopEnd offer_load(OpenLoop loop);

}  // namespace assay
