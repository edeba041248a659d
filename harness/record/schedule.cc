#include "harness/record/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "harness/base/random.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;  // case and method

std::string describe(std::string_view id, std::string_view method, int repeat, bool warmup) {
  return fmt::format("case \"{}\", {}, {} {}", id, method, warmup ? "warm-up" : "repeat", repeat);
}

}  // namespace

std::size_t count_measured(std::span<const Row> rows) {
  return static_cast<std::size_t>(std::ranges::count(rows, false, &Row::warmup));
}

std::string describe_progress(const Run& run) {
  std::string requests = fmt::format("{} of {} measured", count_measured(run.rows),
                                     counted(Schedule(run.suite).size(), "request"));
  if (!run.record.load) return requests;
  const auto ended = std::ranges::count_if(run.record.load->levels,
                                           [](const LoadLevel& level) { return level.ended_by.has_value(); });
  return fmt::format("{} without load, then {}", requests, counted(static_cast<std::size_t>(ended), "level"));
}

Schedule::Schedule(const Suite& suite) : suite_(&suite), methods_(suite.methods()) {}

Slot Schedule::measured(std::size_t index) {
  const std::size_t repeat = index / per_repeat();
  if (shuffled_for_ != repeat) {
    order_.clear();
    for (const Case& item : suite_->cases) order_.push_back(&item);
    Random(suite_->seed + repeat).shuffle(order_);
    shuffled_for_ = repeat;
  }
  const std::size_t visit = index / methods_.size();
  const std::size_t method = (visit + (index % methods_.size())) % methods_.size();
  return {order_[visit % order_.size()], methods_[method], static_cast<int>(repeat)};
}

std::vector<Slot> Schedule::warmups(std::span<const Row> earlier) {
  if (suite_->warmups() == 0) return {};
  std::set<Pair> wanted;
  const std::size_t next = count_measured(earlier);
  // Any stretch of two repeats holds every pair.
  for (std::size_t i = next; i < std::min(size(), next + (2 * per_repeat())); ++i) {
    const Slot slot = measured(i);
    wanted.emplace(slot.item->id, slot.method);
  }
  std::map<Pair, int> done;
  for (const Row& row : earlier) {
    if (row.error) wanted.erase({row.case_id, row.method});
    if (row.warmup) ++done[{row.case_id, row.method}];
  }

  std::vector<Slot> round;
  std::set<std::string_view> warmed_methods;
  for (const Case& item : suite_->cases) {
    for (const std::string& method : methods_) {
      if (!wanted.contains({item.id, method})) continue;
      if (warmed_methods.insert(method).second || suite_->warm_every_case) {
        round.push_back({&item, method, done[{item.id, method}], true});
      }
    }
  }
  std::vector<Slot> slots;
  for (int i = 0; i < suite_->warmups(); ++i) {
    slots.insert(slots.end(), round.begin(), round.end());
    for (Slot& slot : round) ++slot.repeat;
  }
  return slots;
}

std::optional<std::string> Schedule::find_departure(std::span<const Row> rows, std::size_t sittings) {
  int sitting = -1;
  std::vector<Slot> warming;
  std::size_t warmed = 0;
  std::size_t next = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    if (row.sitting < sitting || std::cmp_greater_equal(row.sitting, sittings)) {
      return fmt::format("line {} belongs to sitting {}, which cannot come there", i + 1, row.sitting);
    }
    if (row.sitting > sitting) {
      sitting = row.sitting;
      warming = warmups(rows.first(i));
      warmed = 0;
    }
    if (next == size()) return fmt::format("line {} comes after the schedule's last request", i + 1);
    const Slot due = warmed < warming.size() ? warming[warmed++] : measured(next++);
    if (row.case_id != due.item->id || row.method != due.method || row.repeat != due.repeat ||
        row.warmup != due.warmup || row.load) {
      return fmt::format("line {} is {}, where the schedule has {}", i + 1,
                         describe(row.case_id, row.method, row.repeat, row.warmup),
                         describe(due.item->id, due.method, due.repeat, due.warmup));
    }
  }
  return std::nullopt;
}

}  // namespace assay
