#include "harness/report/matchups.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <span>
#include <tuple>
#include <utility>

#include "harness/analysis/significance.h"
#include "harness/base/strings.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

// Past this, the pairs would outgrow the page, and the correction for so many would hide every difference.
constexpr std::size_t kMostRunsInPairs = 6;

using Indices = std::pair<std::size_t, std::size_t>;

// Its mean latency on the first contender's cases, so that failing on the hard ones is no way to look fast.
double pace_of(const Study& study, const Contender& contender, std::span<const SharedCase> shared) {
  const Contender& first = study.contenders.front();
  const std::optional<double> ratio =
      latency_ratio(side_of(study, first), side_of(study, contender), shared).figure.value;
  if (ratio) return *ratio * first.figures.latency_mean.value.value_or(1);
  return contender.figures.latency_mean.value.value_or(std::numeric_limits<double>::infinity());
}

// The fastest and the most accurate of those that can be compared with the first run, the earlier first.
std::optional<Indices> finalists(const Study& study, Pairings& pairings) {
  const std::vector<Contender>& all = study.contenders;
  std::vector<std::size_t> ranked;
  std::vector<double> paces(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::span<const SharedCase> shared = pairings.of(all.front().run, all[i].run);
    if (shared.empty()) continue;
    ranked.push_back(i);
    paces[i] = pace_of(study, all[i], shared);
  }
  if (ranked.size() < 2) return std::nullopt;
  std::ranges::stable_sort(ranked, std::ranges::greater(), [&](std::size_t i) {
    const MethodFigures& figures = all[i].figures;
    // Where nothing else tells them apart, the baseline is the one to beat.
    return std::tuple(figures.micro_f1.value.value_or(0), figures.answer_accuracy.value.value_or(0),
                      figures.field_accuracy.value.value_or(0), figures.method == kBaseline, -paces[i]);
  });
  const std::size_t fastest = std::ranges::min(ranked, {}, [&](std::size_t i) { return paces[i]; });
  for (const std::size_t rival : ranked) {
    const Indices pair{std::min(fastest, rival), std::max(fastest, rival)};
    if (rival != fastest && !pairings.of(all[pair.first].run, all[pair.second].run).empty()) return pair;
  }
  return std::nullopt;
}

std::optional<std::pair<double, double>> range_of_ratios(const Study& study, const Matchup& matchup,
                                                         std::span<const SharedCase> shared,
                                                         bool a_is_quick) {
  const auto latencies = [&](std::size_t index, const Case* item) -> const std::vector<double>& {
    const Contender& contender = study.contenders[index];
    return contender
        .by_case[static_cast<std::size_t>(item - study.runs[contender.run].run->suite.cases.data())];
  };
  std::vector<double> ratios;
  for (const SharedCase& item : shared) {
    const double a = mean_of_sorted(latencies(matchup.a, item.a)).value_or(0);
    const double b = mean_of_sorted(latencies(matchup.b, item.b)).value_or(0);
    if (a > 0 && b > 0) ratios.push_back(a_is_quick ? b / a : a / b);
  }
  if (ratios.size() < 2) return std::nullopt;
  return std::pair(std::ranges::min(ratios), std::ranges::max(ratios));
}

HeadToHead weigh(const Study& study, std::size_t index, Pairings& pairings) {
  const Matchup& matchup = study.matchups[index];
  const MethodComparison& result = matchup.result;
  const bool a_is_quick = result.latency.figure.value.value_or(1) >= 1;
  HeadToHead duel{.matchup = index,
                  .quick = matchup.a,
                  .other = matchup.b,
                  .times_as_fast = result.latency.figure,
                  .mean_ms = result.latency.mean_ms,
                  .accuracy_gain = result.accuracy_difference,
                  .quick_correct = result.counts.correct_a,
                  .other_correct = result.counts.correct_b};
  if (a_is_quick) {
    duel.accuracy_gain = mirrored(result.accuracy_difference, [](double gain) { return 0 - gain; });
  } else {
    duel.times_as_fast = mirrored(result.latency.figure, [](double ratio) { return 1 / ratio; });
    std::swap(duel.quick, duel.other);
    std::swap(duel.mean_ms.a, duel.mean_ms.b);
    std::swap(duel.quick_correct, duel.other_correct);
  }
  const Indices runs{study.contenders[matchup.a].run, study.contenders[matchup.b].run};
  if (result.latency.figure.value && study.runs[runs.first].run->suite.report_by_case) {
    duel.ratio_range = range_of_ratios(study, matchup, pairings.of(runs.first, runs.second), a_is_quick);
  }
  duel.surely_faster = is_surely_faster(study, duel.quick, duel.other, duel.times_as_fast);
  const AccuracyGap gap = a_is_quick ? accuracy_gap(result).reversed() : accuracy_gap(result);
  if (gap.is_in_f1) duel.micro_f1_gain = gap.difference;
  duel.accuracy_differs = gap.is_shown(gap.is_in_f1 ? gap.p * static_cast<double>(study.matchups.size())
                                                    : result.holm_p.value_or(1));
  return duel;
}

}  // namespace

void compare_contenders(Study& study, Pairings& pairings) {
  // The runs before this one are compared with every later run.
  const std::size_t references = study.runs.size() > kMostRunsInPairs ? 1 : study.runs.size();
  if (references < study.runs.size()) {
    study.notes.push_back(
        fmt::format("with more than {} runs, each is compared with the first, {}, and not with "
                    "the others",
                    kMostRunsInPairs, study.runs.front().name));
  }
  for (std::size_t i = 0; i < references; ++i) {
    for (std::size_t j = i + 1; j < study.runs.size(); ++j) pairings.of(i, j);
  }
  const std::optional<Indices> chosen = finalists(study, pairings);
  std::optional<std::size_t> deciding;
  for (std::size_t i = 0; i < study.contenders.size(); ++i) {
    for (std::size_t j = i + 1; j < study.contenders.size(); ++j) {
      const Contender& a = study.contenders[i];
      const Contender& b = study.contenders[j];
      const bool is_chosen = chosen == Indices(i, j);
      const bool is_usual = a.run == b.run || (a.run < references && a.figures.method == b.figures.method);
      std::optional<MethodComparison> result = is_chosen || is_usual ? pairings.compare(i, j) : std::nullopt;
      if (!result) continue;
      if (is_chosen) deciding = study.matchups.size();
      study.matchups.push_back({i, j, std::move(*result)});
    }
  }
  std::vector<MethodComparison*> family(study.matchups.size());
  std::ranges::transform(study.matchups, family.begin(), [](Matchup& matchup) { return &matchup.result; });
  correct_as_one_family(std::move(family));
  if (deciding) study.head_to_head = weigh(study, *deciding, pairings);
}

}  // namespace assay
