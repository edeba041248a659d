#include "harness/report/verdict.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "harness/analysis/intervals.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

using Test = Shortfall::Test;

// An interval narrows with the root of the cases, and in step with them where no case was wrong.
std::size_t more_cases_for(const Figure& figure, double target, std::size_t cases, bool is_flawless) {
  if (!figure.low) return kFewestCasesForInterval - std::min(cases, kFewestCasesForInterval - 1);
  constexpr double kMost = 1e9;
  const double value = figure.value.value_or(0);
  const double factor = (value - *figure.low) / (value - target);
  const double needed = std::min(static_cast<double>(cases) * factor * (is_flawless ? 1 : factor), kMost);
  return std::max<std::size_t>(static_cast<std::size_t>(std::ceil(needed)), cases + 1) - cases;
}

std::size_t graded_units(const MethodOfRun& side) {
  std::vector<std::size_t> units;
  for (const Case& item : side.index->cases()) {
    if (side.index->is_graded(item) && !side.rows(item).empty()) units.push_back(side.index->unit_of(item));
  }
  std::ranges::sort(units);
  return static_cast<std::size_t>(std::ranges::unique(units).begin() - units.begin());
}

// The best micro-F1 of one answer for all cases, which has the commonest few labels true.
double constant_f1(const IndexedRun& index) {
  std::map<std::string_view, std::pair<std::size_t, std::size_t>> by_label;  // true, and graded
  LeafCounts counts;
  for (const Case& item : index.cases()) {
    for (const auto& [name, value] : item.expected.get_ref<const Json::object_t&>()) {
      if (!index.is_graded(item) || !index.is_in_label_set(name)) continue;
      ++by_label[name].second;
      by_label[name].first += value == true ? 1 : 0;
      counts.expected += value == true ? 1 : 0;
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> labels;
  labels.reserve(by_label.size());
  for (const auto& entry : by_label) labels.push_back(entry.second);
  std::ranges::sort(labels, std::ranges::greater(),
                    [](const auto& label) { return fraction_of(label.first, label.second); });
  double best = 0;
  for (const auto& [right, given] : labels) {
    counts += {right, given, 0};
    best = std::max(best, f1_of(counts).value_or(0));
  }
  return best;
}

std::optional<Shortfall> check_accuracy(const MethodOfRun& side, const Figure& accuracy, double least) {
  if (accuracy.low >= least) return std::nullopt;
  Shortfall shortfall{Test::kAccuracy, accuracy.value.value_or(0), least};
  if (accuracy.value > least)
    shortfall.more_cases = more_cases_for(accuracy, least, graded_units(side), accuracy.value == 1.0);
  return shortfall;
}

std::optional<Shortfall> check_floor(const MethodOfRun& side, const Contender& contender,
                                     const FieldQuality& fields) {
  const Figure& f1 = contender.figures.micro_f1;
  const double floor = f1.value ? constant_f1(*side.index) : fields.floor.value_or(1);
  // In either, a lead over `target`.
  const Figure& lead = f1.value ? f1 : fields.over_floor;
  const double target = f1.value ? floor : 0;
  if (lead.low > target) return std::nullopt;
  Shortfall shortfall{Test::kFloor, f1.value.value_or(fields.accuracy.value.value_or(0)), floor};
  if (lead.value > target) shortfall.more_cases = more_cases_for(lead, target, graded_units(side), false);
  return shortfall;
}

// The p95 is within the budget if so few of the cases are over it that one in twenty would hardly give that,
// or none is. A failed request is over any budget.
std::optional<Shortfall> check_budget(const Contender& contender, double budget_ms) {
  const auto requests = static_cast<double>(contender.figures.n.count);
  const auto in_time =
      std::ranges::count_if(contender.latencies_ms, [&](double ms) { return ms <= budget_ms; });
  const double late = 1 - (static_cast<double>(in_time) / requests);
  const auto cases = static_cast<double>(
      std::ranges::count_if(contender.by_case, [](const auto& own) { return !own.empty(); }));
  constexpr double kAllowed = 0.05;
  constexpr double kOneSided = 1.645;
  const double needed = late == 0 ? std::ceil(cases * kFewestRowsForP95 / requests)
                                  : kAllowed * (1 - kAllowed) * std::pow(kOneSided / (kAllowed - late), 2);
  if (late < kAllowed && cases >= needed) return std::nullopt;
  Shortfall shortfall{Test::kBudget, contender.figures.latency_p95.value.value_or(0), budget_ms};
  if (late < kAllowed)
    shortfall.more_cases = static_cast<std::size_t>(std::ceil(std::min(needed, 1e9) - cases));
  return shortfall;
}

std::vector<Shortfall> shortfalls_of(const Study& study, const Contender& contender,
                                     const ShipRequirements& required, Pairings& pairings,
                                     std::size_t reference_run) {
  if (!study.runs[contender.run].audit.failures.empty()) return {{Test::kAudit}};
  if (!contender.quality) return {{Test::kGraded}};
  if (pairings.of(reference_run, contender.run).empty()) return {{Test::kComparable}};
  const MethodOfRun side = side_of(study, contender);
  std::vector<Shortfall> shortfalls;
  for (const std::optional<Shortfall>& shortfall :
       {required.least_accuracy ? check_accuracy(side, accuracy_of(contender), *required.least_accuracy)
                                : std::nullopt,
        required.budget_ms ? check_budget(contender, *required.budget_ms) : std::nullopt,
        check_floor(side, contender, contender.quality->overall)}) {
    if (shortfall) shortfalls.push_back(*shortfall);
  }
  return shortfalls;
}

class Chooser {
 public:
  Chooser(const Study& study, Pairings& pairings) : study_(&study), pairings_(&pairings) {}

  // `fit` is not empty. `candidates` are all that were looked at.
  void choose(std::vector<std::size_t> fit, std::size_t candidates, Verdict& verdict) {
    const std::size_t best = take_best(fit);
    verdict.ship = best;
    if (fit.empty()) return;
    std::vector<std::size_t> others = fit;
    verdict.runner_up = duel(best, take_best(others));
    // The two were picked from all pairs.
    const double pairs = static_cast<double>(candidates * (candidates - 1)) / 2;
    verdict.is_ahead = verdict.runner_up &&
                       verdict.runner_up->gap.is_shown(verdict.runner_up->gap.p * pairs) &&
                       verdict.runner_up->gap.difference.value < 0.0;

    std::ranges::stable_sort(fit, {}, [&](std::size_t i) { return mean_ms(i); });
    for (const std::size_t other : fit) {
      if (mean_ms(other) >= mean_ms(best) || lead_of(best, other) > kAsGoodAs) continue;
      std::optional<Duel> close = duel(best, other);
      if (!close || !is_surely_faster(*study_, other, best, close->times_as_fast)) continue;
      const Figure& difference = close->gap.difference;
      if (difference.low >= -kAsGoodAs) {
        verdict.ship = other;
        verdict.faster = std::move(close);
        return;
      }
      if (verdict.faster || difference.value <= -kAsGoodAs) continue;
      close->more_cases = more_cases_for(difference, -kAsGoodAs, difference.count, close->agrees);
      verdict.faster = std::move(close);
    }
  }

 private:
  double mean_ms(std::size_t i) const {
    return study_->contenders[i].figures.latency_mean.value.value_or(std::numeric_limits<double>::infinity());
  }

  // On the cases that both have, so that an easier part of them is no way to look good.
  double lead_of(std::size_t i, std::size_t j) {
    const Contender& a = study_->contenders[i];
    const Contender& b = study_->contenders[j];
    const std::size_t shared = pairings_->of(std::min(a.run, b.run), std::max(a.run, b.run)).size();
    const auto has_just_those = [&](const Contender& each) {
      const Run& run = *study_->runs[each.run].run;
      return run.sealed && run.suite.cases.size() == shared;
    };
    const std::optional<Duel> paired = has_just_those(a) && has_just_those(b) ? std::nullopt : duel(j, i);
    return paired ? paired->gap.difference.value.value_or(0)
                  : accuracy_of(a).value.value_or(0) - accuracy_of(b).value.value_or(0);
  }

  // Of equals, the faster.
  std::size_t take_best(std::vector<std::size_t>& contenders) {
    std::size_t best = contenders.front();
    for (const std::size_t other : std::span(contenders).subspan(1)) {
      const double lead = lead_of(other, best);
      if (lead > 0 || (lead == 0 && mean_ms(other) < mean_ms(best))) best = other;
    }
    std::erase(contenders, best);
    return best;
  }

  std::optional<Duel> duel(std::size_t holder, std::size_t rival) {
    const std::optional<MethodComparison> result =
        pairings_->compare(std::min(holder, rival), std::max(holder, rival));
    if (!result) return std::nullopt;
    const AccuracyGap gap = accuracy_gap(*result);
    const Figure& ratio = result->latency.figure;
    const Figure inverse = mirrored(ratio, [](double x) { return 1 / x; });
    return Duel{.holder = holder,
                .rival = rival,
                .gap = holder < rival ? gap : gap.reversed(),
                .times_as_fast = holder < rival ? inverse : ratio,
                .agrees = result->counts.correct_to_wrong + result->counts.wrong_to_correct == 0};
  }

  const Study* study_;
  Pairings* pairings_;
};

}  // namespace

const Figure& accuracy_of(const Contender& contender) {
  return contender.figures.micro_f1.value ? contender.figures.micro_f1 : contender.figures.answer_accuracy;
}

Verdict reach_verdict(const Study& study, const ShipRequirements& required, Pairings& pairings) {
  Verdict verdict{.required = required};
  const auto is_sound = [&](const Contender& each) {
    return each.quality && study.runs[each.run].audit.failures.empty();
  };
  const auto reference = std::ranges::find_if(study.contenders, is_sound);
  std::vector<std::size_t> fit;
  for (const Contender& contender : study.contenders) {
    verdict.shortfalls.push_back(shortfalls_of(study, contender, required, pairings,
                                               reference == study.contenders.end() ? 0 : reference->run));
    if (verdict.shortfalls.back().empty()) fit.push_back(verdict.shortfalls.size() - 1);
  }
  if (!fit.empty()) Chooser(study, pairings).choose(fit, study.contenders.size(), verdict);
  return verdict;
}

std::vector<ControlResult> compare_with_control(const Study& study, Pairings& pairings) {
  const std::vector<Contender>& all = study.contenders;
  std::vector<std::size_t> controls;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].figures.method == kWords) controls.push_back(i);
  }
  std::vector<ControlResult> results;
  for (std::size_t model = 0; model < all.size() && !controls.empty(); ++model) {
    if (all[model].figures.method == kWords) continue;
    const auto own = std::ranges::find(controls, all[model].run, [&](std::size_t i) { return all[i].run; });
    const std::size_t control = own == controls.end() ? controls.front() : *own;
    const std::optional<MethodComparison> result =
        pairings.compare(std::min(model, control), std::max(model, control));
    if (!result || result->counts.graded == 0) continue;
    results.push_back(
        {all[model].name, control < model ? accuracy_gap(*result) : accuracy_gap(*result).reversed()});
  }
  judge_against_control(results);
  return results;
}

}  // namespace assay
