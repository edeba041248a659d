// What a run under load adds to a run: levels of offered load, after its unloaded pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace assay {

inline constexpr double kLeastRate = 0.001;  // requests a second
inline constexpr double kMostRate = 100'000;
inline constexpr double kLongestLevelSeconds = 20'000;  // so that a request's number fits an int

// How a level ended. One that was interrupted has no ending, counts for nothing, and is measured again.
inline constexpr const char* kEndedByDuration = "duration";
inline constexpr const char* kEndedByBacklog = "backlog";
inline constexpr const char* kEndedByErrors = "errors";

struct LoadLevel {
  std::string method;
  double rate = 0;
  std::optional<std::string> ended_by;
  std::size_t requests = 0;  // that were sent, once it has ended
};

struct LoadRecord {
  std::vector<double> rates;  // ascending; empty if the capacity is searched for
  double duration_s = 0;
  std::optional<double> budget_ms;  // for the p95
  int most_in_flight = 1;
  std::vector<LoadLevel> levels;
};

// A row's place in a level. The times count from the level's start.
struct LoadTimes {
  int level = 0;
  double due_ms = 0;
  double sent_ms = 0;
  bool is_queued = false;  // it waited for a place in flight, and not for the client

  double wait_ms() const { return sent_ms - due_ms; }
};

// All that the figures need of such a row.
struct LoadSample {
  LoadTimes times;
  double latency_ms = 0;       // from when it was due; of a failed request too
  double first_token_ms = -1;  // negative if unknown, as is the next
  std::int32_t tokens_out = -1;
  std::uint32_t number = 0;  // within its level
  std::uint32_t item = 0;    // an index into the suite's cases
  std::uint32_t text = 0;    // and into LoadRows::texts
  bool has_failed = false;
  bool is_correct = false;
};

struct LoadRows {
  std::vector<std::deque<LoadSample>> by_level;  // in the order in which the replies came
  std::vector<std::string> first_errors;         // by level; empty where there was none
  std::vector<std::string> texts;                // each once
};

}  // namespace assay
