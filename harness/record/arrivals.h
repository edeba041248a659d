// When each request of a level is due, and its case. docs/load.md specifies it; stored runs are audited
// against it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/random.h"
#include "harness/record/run.h"

namespace assay {

struct Arrival {
  std::size_t number = 0;
  double due_ms = 0;
  std::size_t item = 0;  // an index into the suite's cases
};

// A Poisson process, given that exactly rate × duration requests fall within the duration. Holds nothing for
// each request.
class Arrivals {
 public:
  Arrivals(const Suite& suite, double rate, double duration_s);

  std::size_t size() const { return size_; }
  std::optional<Arrival> next();

 private:
  std::size_t size_;
  double duration_ms_;
  std::size_t drawn_ = 0;
  double share_left_ = 1;  // of the duration
  Random times_;
  Random cases_;
  std::vector<std::size_t> order_;
};

// How the rows of a run's levels depart from their arrivals, if they do.
std::optional<std::string> find_load_departure(const Run& run);

}  // namespace assay
