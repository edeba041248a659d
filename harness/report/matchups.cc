#include "harness/report/matchups.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "harness/analysis/case_pairing.h"
#include "harness/analysis/method_comparison.h"
#include "harness/analysis/significance.h"
#include "harness/base/strings.h"
#include "harness/suite/method.h"

namespace assay {
namespace {

constexpr double kSignificance = 0.05;
// Two runs of one set-up differ by a tenth or so, which no interval over cases shows.
constexpr double kBeyondDrift = 1.25;

// Past this, the pairs would outgrow the page, and the correction for so many would hide every difference.
constexpr std::size_t kMostRunsInPairs = 6;

using Indices = std::pair<std::size_t, std::size_t>;

// The cases that two runs share, worked out when first asked for. What limits a comparison goes to the notes.
class Pairings {
 public:
  explicit Pairings(Study& study) : study_(&study) {}

  // Empty for runs that cannot be compared. `i` is not after `j`.
  std::span<const SharedCase> of(std::size_t i, std::size_t j) {
    const auto [entry, is_new] = shared_.try_emplace({i, j});
    if (is_new) entry->second = i == j ? shared_within_run(study_->runs[i].run->suite.cases) : pair(i, j);
    return entry->second;
  }

 private:
  std::vector<SharedCase> pair(std::size_t i, std::size_t j) {
    const NamedRun a{study_->runs[i].name, study_->runs[i].run};
    const NamedRun b{study_->runs[j].name, study_->runs[j].run};
    std::vector<std::string>& notes = study_->notes;
    CasePairing pairing = pair_cases(a, b);
    if (pairing.refusal || pairing.shared.empty()) {
      notes.push_back(fmt::format("{} and {} are not compared: {}", a.name, b.name,
                                  pairing.refusal.value_or("they share no case")));
      return {};
    }
    if (pairing.shared.size() < std::max(a.run->suite.cases.size(), b.run->suite.cases.size())) {
      notes.push_back(fmt::format("{} and {} are compared only on the {} that they share", a.name, b.name,
                                  counted(pairing.shared.size(), "case")));
    }
    notes.insert(notes.end(), pairing.notes.begin(), pairing.notes.end());
    return std::move(pairing.shared);
  }

  Study* study_;
  std::map<Indices, std::vector<SharedCase>> shared_;
};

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

void correct_as_one_family(std::vector<Matchup>& matchups) {
  std::vector<double> p_values;
  for (const Matchup& matchup : matchups) {
    if (matchup.result.mcnemar_p) p_values.push_back(*matchup.result.mcnemar_p);
  }
  const std::vector<double> adjusted = holm_adjusted(p_values);
  std::size_t next = 0;
  for (Matchup& matchup : matchups) {
    if (matchup.result.mcnemar_p) matchup.result.holm_p = adjusted[next++];
  }
}

double negated(double gain) { return 0 - gain; }

// The same estimate with its two sides exchanged.
Figure mirrored(Figure estimate, double (*mirror)(double)) {
  std::swap(estimate.low, estimate.high);
  for (std::optional<double>* figure : {&estimate.value, &estimate.low, &estimate.high}) {
    if (*figure) *figure = mirror(**figure);
  }
  return estimate;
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

bool have_one_setup(const MethodOfRun& a, const MethodOfRun& b) {
  const auto is_idle = [](const SetupDifference& difference) {
    static const std::set<std::string> kOfNoEffect = {"name", "methods", "repeats", "warmups"};
    if (difference.area == "suite" || difference.area == "hardware") return true;
    return (difference.area == "route" || difference.area == "settings") &&
           kOfNoEffect.contains(difference.name);
  };
  return a.method == b.method && std::ranges::all_of(setup_differences(a.run(), b.run()), is_idle);
}

bool is_surely_faster(const Study& study, const Matchup& matchup, const Figure& times_as_fast) {
  const double at_least = times_as_fast.low.value_or(0);
  if (!times_as_fast.caveats.has(Caveat::kSeparateRuns)) return at_least > 1;
  return at_least > kBeyondDrift && !times_as_fast.caveats.has(Caveat::kOtherHardware) &&
         !have_one_setup(side_of(study, study.contenders[matchup.a]),
                         side_of(study, study.contenders[matchup.b]));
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
    duel.accuracy_gain = mirrored(result.accuracy_difference, negated);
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
  duel.surely_faster = is_surely_faster(study, matchup, duel.times_as_fast);
  if (const std::optional<F1Comparison>& f1 = result.credit.micro_f1; f1 && f1->difference.value)
    duel.micro_f1_gain = a_is_quick ? mirrored(f1->difference, negated) : f1->difference;
  const Figure gain = duel.micro_f1_gain.value_or(duel.accuracy_gain);
  duel.accuracy_differs = (duel.micro_f1_gain || result.holm_p.value_or(1) < kSignificance) &&
                          (gain.low.value_or(0) > 0 || gain.high.value_or(0) < 0);
  return duel;
}

}  // namespace

void compare_contenders(Study& study) {
  // The runs before this one are compared with every later run.
  const std::size_t references = study.runs.size() > kMostRunsInPairs ? 1 : study.runs.size();
  if (references < study.runs.size()) {
    study.notes.push_back(
        fmt::format("with more than {} runs, each is compared with the first, {}, and not with "
                    "the others",
                    kMostRunsInPairs, study.runs.front().name));
  }
  Pairings pairings(study);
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
      if (!(is_chosen || is_usual) || pairings.of(a.run, b.run).empty()) continue;
      const Run* run_a = study.runs[a.run].run;
      const Run* run_b = study.runs[b.run].run;
      const ChangeRules rules{run_a->record.model.tokenizer_sha256 == run_b->record.model.tokenizer_sha256};
      MethodComparison result = compare_answers_and_latencies(side_of(study, a), side_of(study, b),
                                                              pairings.of(a.run, b.run), rules);
      if (result.counts.cases == 0) continue;
      if (is_chosen) deciding = study.matchups.size();
      study.matchups.push_back({i, j, std::move(result)});
    }
  }
  correct_as_one_family(study.matchups);
  if (deciding) study.head_to_head = weigh(study, *deciding, pairings);
}

}  // namespace assay
