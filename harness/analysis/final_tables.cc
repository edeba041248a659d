#include "harness/analysis/final_tables.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "harness/analysis/suite_title.h"
#include "harness/provenance/sha256.h"
#include "harness/record/finals.h"
#include "harness/suite/suite_file.h"

// Published tables are audited byte for byte: a change to what comes out here needs a new kTablesVersion.

namespace assay {
namespace {

constexpr std::size_t kIdDigits = 8;

std::string name_of(const RunRecord& record) { return record.suite.name + "/" + record.name; }

auto order_of(const Run* run) {
  const RunRecord& record = run->record;
  return std::tuple(record.suite.name, record.model.name, record.label, final_key_of(record.settings),
                    record.settings.concurrency, record.load.has_value(), record.name);
}

// A runner of the same checkout adds nothing to the harness's list, so the id does not depend on the route.
std::string source_id(const RunRecord& record) {
  std::set<std::pair<std::string, std::string>> files(record.harness.source.files.begin(),
                                                      record.harness.source.files.end());
  if (record.runner) files.insert(record.runner->source.files.begin(), record.runner->source.files.end());
  std::string text;
  for (const auto& [name, hash] : files) text += fmt::format("{}  {}\n", hash, name);
  return sha256(text).substr(0, kIdDigits);
}

Summary published_summary(const Run& run) {
  const IndexedRun index(run);
  Summary summary = summarise(index);
  if (run.suite.report_by_case) {
    summary.methods.clear();
  } else {
    summary.cases = figures_by_case(index);
  }
  return summary;
}

FinalResult result_of(const Run& run) {
  FinalResult result{.run = &run,
                     .name = name_of(run.record),
                     .suite = suite_title(run),
                     .questions_id = questions_sha256(run.suite).substr(0, kIdDigits),
                     .source_id = source_id(run.record)};
  if (!run.sealed) return result;
  result.summary = published_summary(run);
  result.control = control_results(run);
  return result;
}

using Variants = std::map<std::string, std::vector<std::size_t>>;  // the runs' numbers, by id

std::string describe(const Variants& variants) {
  std::vector<std::string> parts;
  for (const auto& [id, numbers] : variants) {
    parts.push_back(
        fmt::format("{} in run{} {}", id, numbers.size() == 1 ? "" : "s", fmt::join(numbers, ", ")));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

std::vector<std::string> flags_for(const std::vector<FinalResult>& runs) {
  std::map<std::string, Variants> questions;  // by suite
  Variants sources;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    questions[runs[i].suite][runs[i].questions_id].push_back(i + 1);
    sources[runs[i].source_id].push_back(i + 1);
  }
  std::vector<std::string> flags;
  for (const auto& [suite, variants] : questions) {
    if (variants.size() == 1) continue;
    flags.push_back(
        fmt::format("the suite \"{}\" differs between its runs: questions {}", suite, describe(variants)));
  }
  if (sources.size() > 1) flags.push_back("the source differs between runs: " + describe(sources));
  return flags;
}

std::vector<RunComparison> compare_finals(const std::vector<FinalResult>& runs) {
  std::vector<RunComparison> comparisons;
  for (auto a = runs.begin(); a != runs.end(); ++a) {
    for (auto b = a + 1; b != runs.end(); ++b) {
      const Run& first = *a->run;
      const Run& second = *b->run;
      if (a->suite != b->suite || !same_model(first.record, second.record) ||
          first.record.load.has_value() != second.record.load.has_value()) {
        continue;
      }
      if (!first.sealed || !second.sealed) {
        comparisons.push_back(
            {.a = a->name, .b = b->name, .refusal = (first.sealed ? b->name : a->name) + " is unfinished"});
        continue;
      }
      RunComparison& pair = comparisons.emplace_back(compare_pair({a->name, &first}, {b->name, &second}));
      if (!first.suite.report_by_case && !second.suite.report_by_case) continue;
      for (MethodComparison& method : pair.methods) {
        method.latency = {.figure = {.reason = "the suite's cases are too unlike to pool"}};
      }
    }
  }
  correct_across_pairs(comparisons);
  return comparisons;
}

}  // namespace

FinalTables make_final_tables(std::span<const Run> finals) {
  std::vector<const Run*> sorted;
  for (const Run& run : finals) sorted.push_back(&run);
  std::ranges::sort(sorted, {}, order_of);
  std::vector<RunRecord> records;
  records.reserve(sorted.size());
  for (const Run* run : sorted) records.push_back(run->record);

  FinalTables tables;
  for (const Run* run : sorted) {
    if (const RunRecord* successor = find_successor(run->record, records)) {
      tables.superseded.push_back(
          {name_of(run->record), run->sealed, name_of(*successor), successor->supersedes->reason});
    } else {
      tables.runs.push_back(result_of(*run));
    }
  }
  tables.flags = flags_for(tables.runs);
  tables.comparisons = compare_finals(tables.runs);
  return tables;
}

}  // namespace assay
