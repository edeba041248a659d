#include "harness/render/load_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "harness/base/strings.h"
#include "harness/render/figure_text.h"

namespace assay {
namespace {

std::string format_rate(std::optional<double> rate) {
  return rate ? fmt::format("{:.{}f}", *rate, *rate < 10 ? 2 : 1) : "-";
}

std::string outcome_of(const LevelFigures& level) {
  if (level.client_behind) return "client behind";
  if (level.overloaded) return "overloaded";
  if (!level.within_budget) return "-";
  return *level.within_budget ? "within budget" : "over budget";
}

}  // namespace

Grid levels_grid(const LoadFigures& figures) {
  std::vector<LevelFigures> levels;
  for (const Capacity& capacity : figures.capacities) {
    const auto first = std::ssize(levels);
    std::ranges::copy_if(figures.levels, std::back_inserter(levels),
                         [&](const LevelFigures& level) { return level.method == capacity.method; });
    std::ranges::stable_sort(levels.begin() + first, levels.end(), {}, &LevelFigures::rate);
  }
  Grid grid;
  grid.rows.resize(levels.size());
  const auto column = [&](const char* heading, bool numeric, const auto& cell) {
    if (std::ranges::all_of(levels, [&](const LevelFigures& level) { return cell(level) == "-"; })) return;
    grid.columns.push_back({heading, numeric});
    for (std::size_t i = 0; i < levels.size(); ++i) grid.rows[i].push_back(cell(levels[i]));
  };
  const auto figure = [&](const char* heading, auto member, auto write) {
    column(heading, true, [&](const LevelFigures& level) { return write(level.*member); });
  };
  const auto count = [](std::size_t number) { return std::to_string(number); };
  column("method", false, [](const LevelFigures& level) { return level.method; });
  figure("offered/s", &LevelFigures::rate, [](double rate) { return fmt::format("{:g}", rate); });
  figure("requests", &LevelFigures::requests, count);
  figure("errors", &LevelFigures::errors, count);
  figure("done/s", &LevelFigures::completed_per_s, format_rate);
  figure("right/s", &LevelFigures::correct_per_s, format_rate);
  figure("tokens/s", &LevelFigures::tokens_per_s, format_rate);
  figure("p50 ms", &LevelFigures::latency_p50_ms, format_ms);
  figure("p95 ms", &LevelFigures::latency_p95_ms, format_ms);
  figure("p99 ms", &LevelFigures::latency_p99_ms, format_ms);
  figure("first token ms", &LevelFigures::ttft_p50_ms, format_ms);
  figure("changed", &LevelFigures::answers_changed, count);
  column("outcome", false, outcome_of);
  return grid;
}

std::string capacity_sentence(const LoadRecord& load, const Capacity& capacity) {
  const auto& [method, level, is_bounded] = capacity;
  const std::string budget = fmt::format("within a p95 of {:g} ms", load.budget_ms.value_or(0));
  if (!level) return fmt::format("{} is not shown to stay {} at any rate", method, budget);
  return fmt::format("{} serves {}{:g} requests a second {}{}", method, is_bounded ? "" : "at least ",
                     level->rate, budget,
                     level->correct_per_s
                         ? fmt::format(", with {} right answers a second", format_rate(level->correct_per_s))
                         : "");
}

std::vector<std::string> capacity_sentences(const LoadRecord& load, const LoadFigures& figures) {
  std::vector<std::string> sentences;
  for (const Capacity& capacity : figures.capacities) {
    if (capacity.is_known()) sentences.push_back(capacity_sentence(load, capacity));
  }
  return sentences;
}

std::string load_method_text(const LoadRecord& load) {
  return fmt::format(
      "Poisson arrivals for {:g} s a level, at most {} in flight; a latency counts from when its "
      "request was due",
      load.duration_s, counted(static_cast<std::size_t>(load.most_in_flight), "request"));
}

std::string level_sentence(const LevelFigures& level) {
  const std::string outcome = outcome_of(level);
  return fmt::format("{}: p95 {} ms, {}{}", level_name(level.method, level.rate),
                     format_ms(level.latency_p95_ms), counted(level.errors, "error"),
                     outcome == "-" ? "" : ", " + outcome);
}

}  // namespace assay
