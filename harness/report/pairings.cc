#include "harness/report/pairings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/analysis/case_pairing.h"
#include "harness/analysis/method_comparison.h"
#include "harness/base/strings.h"

namespace assay {
namespace {

// Two runs of one set-up differ by a tenth or so, which no interval over cases shows.
constexpr double kBeyondDrift = 1.25;

bool have_one_setup(const MethodOfRun& a, const MethodOfRun& b) {
  const auto is_idle = [](const SetupDifference& difference) {
    static const std::set<std::string> kOfNoEffect = {"name", "methods", "repeats", "warmups"};
    static const std::set<std::string> kOfThePrompt = {"instruction", "examples", "nearest_examples",
                                                       "schema"};
    if (difference.area == "suite") return !kOfThePrompt.contains(difference.name);
    if (difference.area == "hardware") return true;
    return (difference.area == "route" || difference.area == "settings") &&
           kOfNoEffect.contains(difference.name);
  };
  return a.method == b.method && std::ranges::all_of(setup_differences(a.run(), b.run()), is_idle);
}

}  // namespace

std::span<const SharedCase> Pairings::of(std::size_t i, std::size_t j) {
  const auto [entry, is_new] = shared_.try_emplace({i, j});
  if (is_new) entry->second = i == j ? shared_within_run(study_->runs[i].run->suite.cases) : pair(i, j);
  return entry->second;
}

std::vector<SharedCase> Pairings::pair(std::size_t i, std::size_t j) {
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

std::optional<MethodComparison> Pairings::compare(std::size_t i, std::size_t j) {
  for (const Matchup& matchup : study_->matchups) {
    if (matchup.a == i && matchup.b == j) return matchup.result;
  }
  const MethodOfRun a = side_of(*study_, study_->contenders[i]);
  const MethodOfRun b = side_of(*study_, study_->contenders[j]);
  const std::span<const SharedCase> shared = of(study_->contenders[i].run, study_->contenders[j].run);
  if (shared.empty()) return std::nullopt;
  const ChangeRules rules{a.run().record.model.tokenizer_sha256 == b.run().record.model.tokenizer_sha256};
  MethodComparison result = compare_answers_and_latencies(a, b, shared, rules);
  if (result.counts.cases == 0) return std::nullopt;
  return result;
}

bool is_surely_faster(const Study& study, std::size_t quick, std::size_t other, const Figure& times_as_fast) {
  const double at_least = times_as_fast.low.value_or(0);
  if (!times_as_fast.caveats.has(Caveat::kSeparateRuns)) return at_least > 1;
  return at_least > kBeyondDrift && !times_as_fast.caveats.has(Caveat::kOtherHardware) &&
         !have_one_setup(side_of(study, study.contenders[quick]), side_of(study, study.contenders[other]));
}

}  // namespace assay
