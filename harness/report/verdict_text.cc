#include "harness/report/verdict_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "harness/base/strings.h"
#include "harness/render/control_text.h"
#include "harness/report/cells.h"
#include "harness/report/verdict.h"

namespace assay {
namespace {

constexpr std::size_t kMostExplained = 4;

std::string_view measure_of(const Contender& contender) {
  return contender.figures.micro_f1.value ? "micro-F1" : "accuracy";
}

FigureWriter accuracy_writer(const Contender& contender) {
  return contender.figures.micro_f1.value ? format_score : format_percent;
}

// To two digits, and upwards: it is an estimate.
std::string about(std::size_t cases) {
  std::size_t step = 1;
  while (cases > 100 * step) step *= 10;
  return "about " + count_of((cases + step - 1) / step * step, "more case");
}

std::string shortfall_text(const Contender& contender, const Shortfall& shortfall) {
  const FigureWriter write = accuracy_writer(contender);
  const bool is_open = shortfall.more_cases.has_value();
  switch (shortfall.test) {
    case Shortfall::Test::kAudit:
      return "is from a run that fails its audit";
    case Shortfall::Test::kGraded:
      return "has no graded case";
    case Shortfall::Test::kComparable:
      return "cannot be compared with the first run";
    case Shortfall::Test::kAccuracy:
      return fmt::format("{} the {} of {} asked for, with {}",
                         is_open                              ? "is not shown to reach"
                         : shortfall.value < shortfall.target ? "misses"
                                                              : "only just has",
                         measure_of(contender), write(shortfall.target),
                         figure_in_prose(accuracy_of(contender), write));
    case Shortfall::Test::kBudget:
      return fmt::format("{} the budget of {:g} ms, with a p95 of {} ms{}",
                         is_open ? "is not shown to keep" : "misses", shortfall.target,
                         format_ms(contender.figures.latency_p95.value),
                         contender.figures.errors.count > 0
                             ? " and " + count_of(contender.figures.errors.count, "failed request")
                             : "");
    case Shortfall::Test::kFloor:
      break;
  }
  return fmt::format("{} the floor of always giving one answer, with {} against {}",
                     is_open ? "is not shown to beat" : "does not beat", write(shortfall.value),
                     write(shortfall.target));
}

// Absent if more cases are no cure.
std::optional<std::size_t> cases_to_settle(const std::vector<Shortfall>& shortfalls) {
  std::size_t most = 0;
  for (const Shortfall& shortfall : shortfalls) {
    if (!shortfall.more_cases) return std::nullopt;
    most = std::max(most, *shortfall.more_cases);
  }
  return most;
}

std::string why_not(const Contender& contender, const std::vector<Shortfall>& shortfalls) {
  std::vector<std::string> parts(shortfalls.size());
  std::ranges::transform(shortfalls, parts.begin(),
                         [&](const Shortfall& each) { return shortfall_text(contender, each); });
  const std::optional<std::size_t> more = cases_to_settle(shortfalls);
  return fmt::format("{} {}{}.", contender.name, fmt::join(parts, ", and "),
                     more ? fmt::format("; {} would settle it", about(*more)) : "");
}

// Those that fall short and scored over `least`, the best first.
std::vector<std::string> left_behind(const Study& study, std::optional<double> least) {
  std::vector<std::size_t> order(study.contenders.size());
  std::iota(order.begin(), order.end(), 0);  // NOLINT(modernize-use-ranges): that is C++23
  const auto score = [&](std::size_t i) { return accuracy_of(study.contenders[i]).value; };
  std::erase_if(order, [&](std::size_t i) {
    return study.verdict.shortfalls[i].empty() || (least && score(i) <= least);
  });
  std::ranges::stable_sort(order, std::ranges::greater(), [&](std::size_t i) {
    return std::pair(cases_to_settle(study.verdict.shortfalls[i]).has_value(), score(i));
  });
  std::vector<std::string> sentences;
  for (const std::size_t i : order) {
    if (sentences.size() < kMostExplained)
      sentences.push_back(why_not(study.contenders[i], study.verdict.shortfalls[i]));
  }
  if (const std::size_t rest = order.size() - sentences.size(); rest > 0)
    sentences.push_back(fmt::format("{} more {} short too.", rest, rest == 1 ? "falls" : "fall"));
  return sentences;
}

std::string merits_of(const Contender& contender, const ShipRequirements& required) {
  const MethodFigures& figures = contender.figures;
  const bool has_p95 = figures.latency_p95.count >= kFewestRowsForP95;
  const Figure& latency = has_p95 ? figures.latency_p95 : figures.latency_mean;
  return fmt::format("Its {} is {}, and its {} latency {} ms{}: it is shown to {}beat the floor.",
                     measure_of(contender),
                     figure_in_prose(accuracy_of(contender), accuracy_writer(contender)),
                     has_p95 ? "p95" : "mean", format_ms(latency.value), mark_of(latency),
                     required.least_accuracy || required.budget_ms ? "meet the requirements and to " : "");
}

std::vector<std::string> why_it(const Study& study, std::size_t ship) {
  const Verdict& verdict = study.verdict;
  const auto name = [&](std::size_t i) -> const std::string& { return study.contenders[i].name; };
  std::vector<std::string> sentences = {merits_of(study.contenders[ship], verdict.required)};
  const std::optional<Duel>& faster = verdict.faster;
  if (faster && faster->rival == ship) {
    sentences.push_back(fmt::format(
        "It is {} as fast as {}, which scored highest, and is shown to be within 2 points of that: {}.",
        format_ratio(faster->times_as_fast.value), name(faster->holder), gap_text(faster->gap)));
    return sentences;
  }
  if (const std::optional<Duel>& next = verdict.runner_up) {
    const std::string gap = gap_text(next->gap.reversed());
    sentences.push_back(
        verdict.is_ahead
            ? fmt::format("It is more accurate than the next best, {}: {}.", name(next->rival), gap)
            : fmt::format("These cases cannot tell its {} from that of the next best, {}: {}.",
                          measure_of(study.contenders[ship]), name(next->rival), gap));
  }
  if (faster) {
    sentences.push_back(fmt::format("{} is {} as fast; {} would show whether it is within 2 points.",
                                    name(faster->rival), format_ratio(faster->times_as_fast.value),
                                    about(faster->more_cases)));
  }
  return sentences;
}

}  // namespace

std::string verdict_headline(const Study& study) {
  return fmt::format("Ship {}.",
                     study.verdict.ship ? study.contenders[*study.verdict.ship].name : "none of these");
}

std::string verdict_reason(const Study& study) {
  if (study.contenders.empty()) return "Nothing has been measured.";
  const std::optional<std::size_t> ship = study.verdict.ship;
  std::vector<std::string> sentences = ship ? why_it(study, *ship) : std::vector<std::string>();
  for (std::string& sentence :
       left_behind(study, ship ? accuracy_of(study.contenders[*ship]).value : std::nullopt))
    sentences.push_back(std::move(sentence));
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace assay
