#include "harness/report/study.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include <iterator>
#include "harness/base/errors.h"
#include "harness/base/parallel.h"
#include "harness/base/strings.h"
#include "harness/report/matchups.h"
#include "harness/report/verdict.h"
#include "harness/text/fields.h"

namespace assay {
namespace {

// By the first thing that tells all the runs apart.
std::vector<std::string> short_names(std::span<const AuditedRun> runs) {
  using Namer = std::string (*)(const RunRecord&);
  const std::array<Namer, 7> namers = {
      [](const RunRecord& record) { return record.suite.name; },
      [](const RunRecord& record) { return std::string(split(record.model.name, '/').back()); },
      [](const RunRecord& record) { return record.label; },
      [](const RunRecord& record) { return precision_of(record.settings); },
      [](const RunRecord& record) { return record.settings.candidate_encoding; },
      [](const RunRecord& record) {
        return std::string(record.settings.prefix_cache ? "prefix cache" : "no prefix cache");
      },
      [](const RunRecord& record) { return fmt::format("{} at a time", record.settings.concurrency); }};
  std::vector<std::string> names(runs.size());
  for (const Namer namer : namers) {
    for (std::size_t i = 0; i < runs.size(); ++i) names[i] = namer(runs[i].run.record);
    if (std::set(names.begin(), names.end()).size() == runs.size()) return names;
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Suite& suite = runs[i].run.suite;
    names[i] = suite.nearest_examples > 0 ? fmt::format("{} nearest", suite.nearest_examples)
                                          : counted(suite.examples->size(), "example");
  }
  if (std::set(names.begin(), names.end()).size() == runs.size()) return names;
  for (std::size_t i = 0; i < runs.size(); ++i) names[i] = fmt::format("run {}", i + 1);
  return names;
}

// 0 for a schema that is no list of closed questions.
std::size_t count_candidates(const Json& schema) {
  try {
    std::size_t count = 0;
    for (const Field& field : scorable_fields(schema)) count += field.values.size();
    return count;
  } catch (const InputError&) {
    return 0;
  }
}

std::vector<CandidateLatencies> group_by_candidates(const Suite& suite,
                                                    const std::vector<std::vector<double>>& by_case) {
  std::unordered_map<SharedSchema, std::size_t> counts;
  std::map<std::size_t, std::vector<double>> groups;
  for (std::size_t i = 0; i < by_case.size(); ++i) {
    const auto [count, is_new] = counts.try_emplace(suite.cases[i].schema);
    if (is_new) count->second = count_candidates(*count->first);
    if (count->second == 0) continue;
    for (const double latency : by_case[i]) groups[count->second].push_back(latency);
  }
  std::vector<CandidateLatencies> result;
  for (auto& [candidates, latencies] : groups) {
    const double mean =
        std::accumulate(latencies.begin(), latencies.end(), 0.0) / static_cast<double>(latencies.size());
    result.push_back({candidates, std::move(latencies), mean});
  }
  return result;
}

void add_latencies(const MethodOfRun& side, Contender& contender) {
  for (const Row& row : side.run().rows) {
    const std::optional<double> latency = latency_of(row);
    if (latency && !row.warmup && row.method == side.method) contender.latencies_ms.push_back(*latency);
  }
  for (const Case& item : side.index->cases()) contender.by_case.push_back(sorted_latencies(side.rows(item)));
  contender.by_candidates = group_by_candidates(side.run().suite, contender.by_case);
}

std::vector<Contender> contenders_of(std::size_t index, const Study& study) {
  std::vector<Contender> contenders;
  const StudiedRun& studied = study.runs[index];
  const Quality quality = quality_of(studied.index);
  for (const MethodFigures& figures : studied.summary.methods) {
    if (figures.n.count == 0) continue;
    Contender contender{.run = index,
                        .name = study.runs.size() == 1 ? figures.method
                                                       : fmt::format("{} ({})", figures.method, studied.name),
                        .figures = figures};
    if (studied.run->suite.report_by_case) contender.figures.speedup = {};
    add_latencies(side_of(study, contender), contender);
    const auto own = std::ranges::find(quality.methods, figures.method, &MethodQuality::method);
    if (own != quality.methods.end()) contender.quality = *own;
    contenders.push_back(std::move(contender));
  }
  return contenders;
}

}  // namespace

MethodOfRun side_of(const Study& study, const Contender& contender) {
  return {&study.runs[contender.run].index, contender.figures.method};
}

Study study_runs(std::span<const AuditedRun> runs, const ShipRequirements& required) {
  Study study;
  const std::vector<std::string> names = short_names(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    study.runs.push_back({&runs[i].run, IndexedRun(runs[i].run), runs[i].checked, names[i]});
  }
  std::vector<std::vector<Contender>> by_run(runs.size());
  in_parallel(runs.size(), kLeastRunsForAThread, [&](std::size_t i) {
    study.runs[i].summary = summarise(study.runs[i].index);
    by_run[i] = contenders_of(i, study);
  });
  for (std::vector<Contender>& some : by_run) std::ranges::move(some, std::back_inserter(study.contenders));
  Pairings pairings(study);
  compare_contenders(study, pairings);
  study.control = compare_with_control(study, pairings);
  study.verdict = reach_verdict(study, required, pairings);
  return study;
}

}  // namespace assay
