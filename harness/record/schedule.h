// The order of a run's requests. docs/methods.md specifies it; stored runs are audited against it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/record/run.h"
#include "harness/suite/suite.h"

namespace assay {

struct Slot {
  const Case* item = nullptr;
  std::string_view method;
  int repeat = 0;
  bool warmup = false;
};

// The suite must outlive the schedule, and the schedule its slots. For one thread.
class Schedule {
 public:
  explicit Schedule(const Suite& suite);

  // Of measured requests.
  std::size_t size() const { return per_repeat() * static_cast<std::size_t>(suite_->repeats()); }

  // Cases are shuffled for each repeat, and the order of methods rotates from case to case.
  Slot measured(std::size_t index);

  // The warm-ups of a sitting that follows `earlier`: for every case and method that is still to be
  // measured and has not failed.
  std::vector<Slot> warmups(std::span<const Row> earlier);

  // How the first row that is not the schedule's next request departs from it, if there is one.
  std::optional<std::string> find_departure(std::span<const Row> rows, std::size_t sittings);

 private:
  std::size_t per_repeat() const { return suite_->cases.size() * methods_.size(); }

  const Suite* suite_;
  std::vector<std::string> methods_;
  std::optional<std::size_t> shuffled_for_;
  std::vector<const Case*> order_;
};

std::size_t count_measured(std::span<const Row> rows);

// As in "3 of 24 requests measured".
std::string describe_progress(const Run& run);

}  // namespace assay
