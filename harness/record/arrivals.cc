#include "harness/record/arrivals.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "harness/base/limits.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Libraries round a power differently.
constexpr double kDueToleranceMs = 0.01;

// A request that hid its wait for a place would be one too many in flight.
bool exceeds_the_cap(const std::vector<const LoadSample*>& samples, int most_in_flight) {
  std::vector<std::pair<double, int>> changes;
  changes.reserve(2 * samples.size());
  for (const LoadSample* sample : samples) {
    changes.emplace_back(sample->times.sent_ms, 1);
    changes.emplace_back(sample->times.due_ms + sample->latency_ms - kDueToleranceMs, -1);
  }
  std::ranges::sort(changes);
  int in_flight = 0;
  return std::ranges::any_of(
      changes, [&](const auto& change) { return (in_flight += change.second) > most_in_flight; });
}

std::optional<std::string> level_departure(const Run& run, const LoadLevel& level,
                                           const std::deque<LoadSample>& samples) {
  Arrivals arrivals(run.suite, level.rate, run.record.load.value().duration_s);
  const std::size_t due = level.ended_by == kEndedByDuration ? arrivals.size() : level.requests;
  if (level.ended_by && (samples.size() != due || level.requests != due))
    return fmt::format("has {}, where {} are due", counted(samples.size(), "row"), due);
  std::vector<const LoadSample*> sorted;
  sorted.reserve(samples.size());
  for (const LoadSample& sample : samples) sorted.push_back(&sample);
  std::ranges::sort(sorted, {}, &LoadSample::number);
  for (const LoadSample* sample : sorted) {
    std::optional<Arrival> arrival = arrivals.next();
    // Those in flight at an interrupt have no row.
    const bool may_skip = !level.ended_by && sample->number < samples.size() + kMaxConcurrency;
    while (may_skip && arrival && arrival->number < sample->number) arrival = arrivals.next();
    if (!arrival || arrival->number != sample->number || arrival->item != sample->item ||
        std::abs(arrival->due_ms - sample->times.due_ms) > kDueToleranceMs) {
      return fmt::format("has a request {} whose number, case or due_ms is not the schedule's",
                         sample->number);
    }
  }
  // A runner's times are by its own clock.
  if (is_served(run.record) && exceeds_the_cap(sorted, run.record.load.value().most_in_flight))
    return "has more requests in flight at once than most_in_flight allows";
  return std::nullopt;
}

}  // namespace

Arrivals::Arrivals(const Suite& suite, double rate, double duration_s)
    : size_(static_cast<std::size_t>(std::max(std::round(rate * duration_s), 1.0))),
      duration_ms_(1000 * duration_s),
      times_(hash_bytes("times") + suite.seed),
      cases_(hash_bytes("cases") + suite.seed),
      order_(suite.cases.size()) {
  std::iota(order_.begin(), order_.end(), 0);
}

std::optional<Arrival> Arrivals::next() {
  if (drawn_ == size_) return std::nullopt;
  // The earliest of the uniform times that are left.
  const double uniform = std::ldexp(static_cast<double>((times_.next() >> 11U) + 1), -53);
  share_left_ *= std::pow(uniform, 1 / static_cast<double>(size_ - drawn_));
  const std::size_t place = drawn_ % order_.size();
  if (place == 0) cases_.shuffle(order_);
  return Arrival{drawn_++, std::round(duration_ms_ * (1 - share_left_) * 1000) / 1000, order_[place]};
}

std::optional<std::string> find_load_departure(const Run& run) {
  if (!run.record.load) return std::nullopt;
  const std::vector<LoadLevel>& levels = run.record.load->levels;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (const auto departure = level_departure(run, levels[i], run.load_rows.by_level.at(i)))
      return fmt::format("level {} {}", i, *departure);
  }
  return std::nullopt;
}

}  // namespace assay
