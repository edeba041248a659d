#include "harness/measure/load_levels.h"

#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <utility>

#include "harness/analysis/load_figures.h"
#include "harness/base/errors.h"
#include "harness/measure/in_order.h"
#include "harness/measure/open_loop.h"
#include "harness/render/load_text.h"

namespace assay {
namespace {

// Each connection takes several, and a shell's usual limit is 1,024 or less.
void allow_many_descriptors() {
  constexpr rlim_t kEnough = 10'240;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= kEnough) return;
  limit.rlim_cur = std::min(kEnough, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

// By Little's law, a backlog of rate × patience means that requests wait that long on average.
std::size_t most_backlog(const IndexedRun& index, const LoadLevel& level) {
  constexpr double kLeastPatienceMs = 4000;
  constexpr double kFewest = 16;
  const LoadRecord& load = index.run().record.load.value();
  const double patience_ms = std::max({kLeastPatienceMs, 2 * load.budget_ms.value_or(0),
                                       10 * unloaded_latency_ms(index, level.method, 0.5).value_or(0)});
  return static_cast<std::size_t>(
      std::clamp(level.rate * patience_ms / 1000, kFewest, kMostRate * kLongestLevelSeconds));
}

LoopEnd offer_level(const IndexedRun& index, const RunRecord& record, RunWriter& writer, Rig& rig,
                    Observer& observer) {
  const LoadRecord& load = record.load.value();
  const LoadLevel& level = load.levels.back();
  const Requester requester = rig.requester();
  std::mutex writing;
  const auto ask = [&](const Arrival& arrival, LoadTimes times) {
    auto [row, failure] = requester.ask({.item = &rig.suite().cases[arrival.item],
                                         .method = level.method,
                                         .repeat = static_cast<int>(arrival.number)});
    times.level = static_cast<int>(load.levels.size()) - 1;
    row.load = times;
    if (row.latency_ms) row.latency_ms = to_nanoseconds(*row.latency_ms + times.wait_ms());
    row.sitting = static_cast<int>(record.sittings.size()) - 1;
    rig.redact(row);
    const std::scoped_lock lock(writing);
    writer.append(row);
    using Reply = OpenLoop::Reply;
    return !failure                              ? Reply::kAnswered
           : *failure == Failure::Kind::kRequest ? Reply::kFailed
                                                 : Reply::kRouteLost;
  };
  const Arrivals arrivals(rig.suite(), level.rate, load.duration_s);
  const std::string activity = level_name(level.method, level.rate);
  rig.route().set_under_load(true);
  const LoopEnd end =
      offer_load({arrivals, load.most_in_flight, most_backlog(index, level), ask,
                  [&](std::size_t replies) { observer.progressed(activity, replies, arrivals.size()); }});
  rig.route().set_under_load(false);
  return end;
}

// The unloaded pass uses one slot, and the first level would pay for filling the others' caches. No rows.
void warm_every_slot(Rig& rig, const RunRecord& record, const std::string& method) {
  const std::string_view detail = record.route.detail(kSlotsDetail);
  int reported = 0;
  std::from_chars(detail.begin(), detail.end(), reported);
  const int slots = std::min(reported, record.load.value().most_in_flight);
  if (slots < 2 || record.settings.warmups == 0) return;
  const Requester requester = rig.requester();
  const std::vector<Case>& cases = rig.suite().cases;
  ask_in_order({.count = static_cast<std::size_t>(slots),
                .slot_at = [&](std::size_t i) { return Slot{&cases[i % cases.size()], method}; },
                .ask = [&](const Slot& slot) { return requester.ask(slot); },
                .take = [](const Answer& /*answer*/) { return true; }},
               slots);
}

// After errors the server may be dead, limit the rate, or still work on requests that timed out. One patient
// request, which gets no row, finds that out and waits.
bool has_recovered(Rig& rig, const Run& stored) {
  const auto answered = std::ranges::find_if(stored.rows, [](const Row& row) { return !row.error; });
  if (answered == stored.rows.end()) return true;
  const auto item = std::ranges::find(rig.suite().cases, answered->case_id, &Case::id);
  const Answer answer = rig.requester().ask({.item = &*item, .method = answered->method});
  if (answer.failure == Failure::Kind::kRequest)
    throw EnvironmentError("the route has not recovered from the last level: {}",
                           answer.row.error.value_or(""));
  return !answer.failure;
}

}  // namespace

bool measure_levels(RunRecord& record, RunWriter& writer, Rig& rig, Observer& observer) {
  allow_many_descriptors();
  std::vector<LoadLevel>& levels = record.load.value().levels;
  for (std::optional<LoopEnd> last;;) {
    const Run stored = read_run(writer.folder());
    const IndexedRun index(stored);
    const std::vector<LevelFigures> ended = load_figures(index).levels;
    if (last) observer.status(level_sentence(ended.back()));
    const std::optional<LoadLevel> next = next_level(index, ended);
    if (!next) return true;
    if (last && last->errors > 0 && (last->has_lost_route || !has_recovered(rig, stored))) return false;
    if (!last || levels.back().method != next->method) warm_every_slot(rig, record, next->method);

    levels.push_back(*next);
    writer.replace_record(record);
    last = offer_level(index, record, writer, rig, observer);
    levels.back().ended_by = last->ended_by;
    levels.back().requests = last->requests;
    writer.replace_record(record);
  }
}

bool has_requests_left(const Run& run) {
  if (count_measured(run.rows) < Schedule(run.suite).size()) return true;
  if (!run.record.load) return false;
  const IndexedRun index(run);
  return next_level(index, load_figures(index).levels).has_value();
}

}  // namespace assay
