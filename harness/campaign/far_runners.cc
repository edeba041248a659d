#include "harness/campaign/far_runners.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "harness/route/remote/runner_mark.h"

namespace assay {

FarRunners::FarRunners(std::span<const CampaignStart> earlier_starts, std::span<const Cell> cells) {
  for (const CampaignStart& start : std::views::reverse(earlier_starts)) {
    if (start.clean_up && start.clean_up->verified) break;
    earlier_marks_.push_back(start.runner_mark);
  }
  if (earlier_marks_.empty()) return;
  for (const Cell& cell : cells) expect(cell);
}

void FarRunners::expect(const Cell& cell) { routes_[cell.route] = cell.route_spec.get(); }

void FarRunners::rule_out(const std::string& route) {
  if (earlier_marks_.empty()) routes_.erase(route);
}

void FarRunners::end_all(CleanUp& report) const {
  std::set<std::vector<std::string>> asked;
  for (const auto& route : routes_) {
    const std::string& name = route.first;
    const RouteSpec* spec = route.second;
    if (!asked.insert(spec->prefix).second) continue;
    const auto end_marked = [&](const std::string& mark, std::string_view whose) {
      const std::optional<RunnerCheck> check = ensure_runners_gone(*spec, mark);
      if (!check) return false;
      (check->gone ? report.runners : report.left)
          .push_back(fmt::format("route {}{}: {}", name, whose, check->outcome));
      return check->reached;
    };
    bool can_ask = end_marked(runner_owner(), "");
    for (const std::string& mark : earlier_marks_)
      can_ask = can_ask && end_marked(mark, ", an earlier start");
  }
}

}  // namespace assay
